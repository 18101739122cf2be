#include <deept/io/pictures/png.hpp>

#include "io/bytes.hpp"
#include "support/catch.hpp"

namespace deept::test::png_tests {
namespace {

using Values = std::vector<double>;

Values samples(const std::string& bytes, bool prefer_grey = false) {
  const auto image = detail::parse_png(bytes, "f", prefer_grey);
  Values result(detail::count_elements(image.shape));
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = image[i];
  return result;
}

std::string failure(const std::string& bytes) {
  return message_of<FileError>([&] { samples(bytes); });
}

}  // namespace

TEST_CASE("PNG samples come as stored, channel by channel", "[io]") {
  const std::string gamma = png_chunk("gAMA", pack<std::uint32_t>({100000}, std::endian::big));
  CHECK(samples(png(2, 8, 0, {{1, 2}, {3, 100}}, gamma)) == Values{1, 2, 3, 100});
  CHECK(samples(png(4, 2, 0, {{0b00011011}})) == Values{0, 85, 170, 255});
  CHECK(samples(png(1, 16, 0, {{1, 2}})) == Values{258});
  CHECK(samples(png(2, 8, 2, {{1, 2, 3, 4, 5, 6}})) == Values{1, 4, 2, 5, 3, 6});
  CHECK(samples(png(2, 4, 3, {{0x10}}, png_chunk("PLTE", {1, 2, 3, 4, 5, 6}))) == Values{4, 1, 5, 2, 6, 3});
}

TEST_CASE("a colour PNG is grey only if every pixel is", "[io]") {
  CHECK(samples(png(2, 8, 2, {{1, 1, 1, 4, 4, 4}}), true) == Values{1, 4});
  CHECK(samples(png(2, 8, 2, {{1, 1, 1, 4, 4, 4}}), false).size() == 6);
  CHECK(samples(png(2, 8, 2, {{1, 1, 1, 4, 4, 5}}), true).size() == 6);
}

TEST_CASE("a PNG must be opaque", "[io]") {
  const std::string palette = png_chunk("PLTE", {1, 2, 3, 4, 5, 6}) + png_chunk("tRNS", {0});
  CHECK(samples(png(1, 8, 6, {"\1\2\3\xFF"})) == Values{1, 2, 3});
  CHECK(samples(png(1, 8, 3, {{1}}, palette)) == Values{4, 5, 6});
  CHECK(contains(failure(png(1, 8, 3, {{0}}, palette)), "transparent"));
  CHECK(contains(failure(png(1, 16, 4, {"\1\2\xFF\xFE"})), "transparent"));
  CHECK(contains(failure(png(1, 8, 0, {{7}}, png_chunk("tRNS", {0, 7}))), "transparent"));
}

TEST_CASE("a damaged or huge PNG is refused", "[io]") {
  std::string good = png(2, 8, 0, {{1, 2}, {3, 4}});
  for (std::size_t length = 4; length < good.size(); ++length) {
    CHECK(failure(good.substr(0, length)) == "f: the PNG is damaged (truncated)");
  }
  good[good.size() - 13] ^= 1;
  CHECK(contains(failure(good), "CRC error"));
  CHECK(contains(failure(png(2, 8, 0, {{1}})), "damaged"));
  CHECK(contains(failure(png(1, 8, 3, {{1}}, png_chunk("PLTE", {1, 2, 3}))), "palette"));
  CHECK(contains(failure(png(100000, 8, 0, std::vector<std::string>(1000))), "has 100000000 pixels, over the limit"));
  CHECK(contains(failure(png(4096, 16, 6, std::vector<std::string>(4096))), "too short for its 16777216 pixels"));
  CHECK(detail::PngDecoder::decode(png(4096, 1, 0, {256, std::string(512, '\0')}), "f", {}).shape[0] == 256);
}

}  // namespace deept::test::png_tests
