#include <deept/io/pictures/jpeg.hpp>

#include "io/jpeg_bytes.hpp"
#include "support/catch.hpp"

namespace deept::test::jpeg_tests {
namespace {

std::string failure(const std::string& bytes) {
  return message_of<FileError>([&] { detail::parse_jpeg(bytes, "f", false); });
}

}  // namespace

TEST_CASE("JPEG samples come channel by channel", "[io]") {
  const bool progressive = GENERATE(false, true);
  const auto grey = detail::parse_jpeg(jpeg(3, 2, {51}, progressive), "f", false);
  CHECK(grey.shape == detail::Extents{1, 2, 3});
  CHECK(grey[5] == 51);
  const auto colour = detail::parse_jpeg(jpeg(3, 2, {10, 60, 120}, progressive), "f", true);
  CHECK(colour.shape == detail::Extents{3, 2, 3});
  CHECK(std::abs(colour[5] - 10) + std::abs(colour[6] - 60) + std::abs(colour[17] - 120) <= 3);
}

TEST_CASE("a JPEG that programs read in different ways is refused", "[io]") {
  CHECK(detail::parse_jpeg(oriented(jpeg(1, 1, {51}), 1), "f", false)[0] == 51);
  CHECK(contains(failure(oriented(jpeg(1, 1, {51}), 6)), "f: its EXIF orientation"));
  CHECK(contains(failure(jpeg(1, 1, {1, 2, 3, 4})), "CMYK"));
}

TEST_CASE("a truncated or huge JPEG is refused", "[io]") {
  std::string good = jpeg(16, 16, {51});
  for (std::size_t length = 3; length < good.size(); ++length)
    CHECK(contains(failure(good.substr(0, length)), "f: the JPEG is truncated"));
  constexpr std::size_t sides_in_frame = 5;
  good.replace(good.find("\xFF\xC0") + sides_in_frame, 4, "\x27\x10\x27\x10");
  CHECK(contains(failure(good), "has 100000000 pixels, over the limit"));
}

}  // namespace deept::test::jpeg_tests
