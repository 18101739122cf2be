#include <deept/io/images.hpp>

#include "io/bytes.hpp"
#include "io/jpeg_bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::picture_inputs_tests {
namespace {

Images read(const std::string& bytes, const detail::Extents& input, Scale scale = Scale::by_format) {
  return Images::read(TempDir().write("x", bytes), input, {.scale = scale});
}

std::string failure(const std::string& bytes, const detail::Extents& input) {
  return message_of<FileError>([&] { read(bytes, input); });
}

}  // namespace

TEST_CASE("a picture serves a model with its channels first or last", "[io]") {
  const std::string file = png(2, 8, 2, {{0, 0, 0, 0, 0, 51}, {0, 0, 0, 0, 0, 0}});
  CHECK(read(file, {3, 2, 2}).at(0)(2, 0, 1) == 0.2);
  CHECK(read(file, {2, 2, 3}).at(0)(0, 1, 2) == 0.2);
  CHECK(read(file, {2, 2, 3}, Scale::as_stored).at(0)(0, 1, 2) == 51);
  CHECK(read(jpeg(4, 2, {51}), {2, 4, 1}).at(0)(1, 3, 0) == 0.2);
  CHECK(contains(failure(file, {3, 2, 3}), "does not say which axis is the channels"));
}

TEST_CASE("a picture of the wrong size or colours is told just that", "[io]") {
  CHECK(failure(jpeg(4, 2, {51}), {1, 4, 2})
            .ends_with("x: the image is 4 x 2 pixels, but the model takes 2 x 4; deept does not resize images"));
  CHECK(contains(failure(jpeg(56, 14, {51}), {784}), "the model takes 28 x 28"));
  CHECK(contains(failure(jpeg(2, 2, {51}), {3, 2, 2}), "the image is grey, but the model takes colour"));
  CHECK(contains(failure(jpeg(2, 2, {1, 50, 100}), {1, 2, 2}), "the image is in colour, but the model takes grey"));
  CHECK(contains(failure(jpeg(8, 8, {1, 50, 100}), {192}), "flatten colour images"));
}

TEST_CASE("class folders give labels, and a bad file spoils only itself", "[io]") {
  const TempDir dir;
  dir.write("cat/a.jpg", jpeg(1, 1, {51}));
  dir.write("cat/b.png", "empty");
  dir.write("dog/a.png", png(1, 8, 0, {{102}}));
  const Images images = Images::read(dir.path(), {1, 1, 1});
  REQUIRE(images.size() == 3);
  CHECK(images.label(0) == "cat");
  CHECK(images.label(2) == "dog");
  CHECK(contains(message_of<FileError>([&] { images.at(1); }), "cat/b.png: is not a PNG or JPEG"));
  CHECK(images.at(2)(0, 0, 0) == 0.4);
  CHECK_FALSE(Images::read(dir.path(), {1}, {.label_column = DataOptions::no_labels}).label(0).has_value());
}

}  // namespace deept::test::picture_inputs_tests
