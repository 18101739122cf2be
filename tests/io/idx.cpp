#include <deept/io/arrays/idx.hpp>

#include "io/bytes.hpp"
#include "support/catch.hpp"

namespace deept::test::idx_tests {

TEST_CASE("IDX is big-endian", "[io]") {
  const auto bytes = detail::parse_idx(idx({1, 300}, std::string(300, '\xC8')), "f");
  CHECK(bytes.shape == detail::Extents{1, 300});
  CHECK(bytes[299] == 200);
  CHECK(detail::parse_idx(idx({1}, "\xFE", 0x09), "f")[0] == -2);
  CHECK(detail::parse_idx(idx({1}, pack<std::int16_t>({-300}, std::endian::big), 0x0B), "f")[0] == -300);
  CHECK(detail::parse_idx(idx({1}, pack<std::int32_t>({70000}, std::endian::big), 0x0C), "f")[0] == 70000);
  CHECK(detail::parse_idx(idx({1}, pack<float>({0.25F}, std::endian::big), 0x0D), "f")[0] == 0.25);
  CHECK(detail::parse_idx(idx({1}, pack<double>({0.1}, std::endian::big), 0x0E), "f")[0] == 0.1);
}

TEST_CASE("damaged IDX is refused", "[io]") {
  const auto failure = [](const std::string& bytes) {
    return message_of<FileError>([&] { detail::parse_idx(bytes, "f"); });
  };
  const std::string good = idx({2, 2}, "abcd");
  for (std::size_t length = 2; length < good.size(); ++length) {
    CHECK(contains(failure(good.substr(0, length)), "f: is truncated"));
  }
  CHECK(contains(failure(good + "e"), "is too long: 5 bytes of data for the shape [2, 2]"));
  CHECK(contains(failure(idx({1U << 31, 1U << 31, 4}, "")), "is truncated: 0 bytes of data"));
  CHECK(failure(idx({1}, "a", 7)) == "f: 7 is not an IDX type code");
  CHECK(contains(failure(idx(std::vector<std::uint32_t>(33, 1), "a")), "33 axes"));
}

}  // namespace deept::test::idx_tests
