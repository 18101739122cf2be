#include <deept/io/arrays/npy.hpp>

#include "io/bytes.hpp"
#include "support/catch.hpp"

namespace deept::test::npy_tests {
namespace {

using Values = std::vector<double>;

Values values(const std::string& bytes) {
  const auto array = detail::parse_npy(bytes, "f");
  Values result(detail::count_elements(array.shape));
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = array[i];
  return result;
}

std::string failure(const std::string& bytes) {
  return message_of<FileError>([&] { values(bytes); });
}

}  // namespace

TEST_CASE(".npy types and byte orders", "[io]") {
  CHECK(values(npy("|b1", "(2,)", {0, 1})) == Values{0, 1});
  CHECK(values(npy("|u1", "(1,)", "\xFF")) == Values{255});
  CHECK(values(npy("|i1", "(1,)", "\xFF")) == Values{-1});
  CHECK(values(npy(">i2", "(2,)", pack<std::int16_t>({-300, 7}, std::endian::big))) == Values{-300, 7});
  CHECK(values(npy("<i8", "()", pack<std::int64_t>({-5}))) == Values{-5});
  CHECK(values(npy("<f2", "(1,)", pack<std::uint16_t>({0x3800}))) == Values{0.5});
  CHECK(values(npy(">f8", "(1,)", pack<double>({0.1}, std::endian::big))) == Values{0.1});
}

TEST_CASE(".npy Fortran order is read as row-major", "[io]") {
  CHECK(values(npy("|u1", "(2, 3, 2)", {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}, true)) ==
        Values{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
}

TEST_CASE(".npy version 2 has a longer length field", "[io]") {
  std::string bytes = npy("|u1", "(1,)", {9});
  bytes[6] = 2;
  CHECK(values(bytes.insert(10, 2, '\0')) == Values{9});
  bytes[6] = 4;
  CHECK(contains(failure(bytes), "version 4"));
}

TEST_CASE("damaged .npy is refused", "[io]") {
  const std::string good = npy("<f4", "(2,)", pack<float>({1, 2}));
  for (std::size_t length = 6; length < good.size(); ++length) {
    CHECK(contains(failure(good.substr(0, length)), "f: is truncated"));
  }
  CHECK(contains(failure(good + "x"), "is too long"));
  CHECK(contains(failure(npy("<f4", "(4294967296, 4294967296)", "")), "is truncated"));
  CHECK(contains(failure(npy("<f4", "(-1,)", "")), "'shape' must be"));
  const std::string long_header = std::string("\x93NUMPY\x02\0\x01\0\x10\0", 12) + std::string(1 << 21, ' ');
  CHECK(contains(failure(long_header), "its header has 1048577 bytes, over the limit"));
  for (const char* descr : {"|O", "<U8", "<c8", "<f16", "|f4"}) CHECK(contains(failure(npy(descr, "()", "")), descr));
}

}  // namespace deept::test::npy_tests
