#include <deept/io/images.hpp>

#include <limits>

#include "io/bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::images_tests {
namespace {

using Sizes = std::vector<std::size_t>;

Images read(const std::string& bytes, const Sizes& input) { return Images::read(TempDir().write("x", bytes), input); }

std::string failure(const std::string& bytes, const Sizes& input) {
  return message_of<FileError>([&] { read(bytes, input); });
}

/// The floats 0, 1, 2, ... in a .npy file.
std::string counting(const std::string& shape, std::size_t count) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i);
  return npy("<f4", shape, pack(values));
}

}  // namespace

TEST_CASE("an MNIST file serves a flat model and an image model", "[io]") {
  const std::string file = gzip(idx({2, 2, 3}, std::string(10, '\0') + "\x33\xFF"));
  const Images images = read(file, {1, 2, 3});
  CHECK(images.size() == 2);
  const Array image = images.at(1);
  CHECK(Sizes(image.shape().begin(), image.shape().end()) == Sizes{1, 2, 3});
  CHECK(image(0, 1, 1) == 0.2);
  CHECK(read(file, {6}).at(1)(5) == 1);
  CHECK(contains(message_of<ArgumentError>([&] { images.at(2); }), "index 2 is past the 2 images"));
}

TEST_CASE("images may be single or batched, flat, CHW or HWC", "[io]") {
  for (const char* shape : {"(24,)", "(3, 2, 4)", "(1, 3, 2, 4)", "(1, 24)"}) {
    CHECK(read(counting(shape, 24), {3, 2, 4}).size() == 1);
    CHECK(read(counting(shape, 24), {3, 2, 4}).at(0)(1, 0, 2) == 10);
  }
  CHECK(read(counting("(2, 24)", 48), {3, 2, 4}).at(1)(1, 0, 2) == 34);
  CHECK(read(counting("(2, 4, 3)", 24), {3, 2, 4}).at(0)(1, 0, 2) == 7);
  CHECK(read(counting("(2, 2, 4, 3)", 48), {3, 2, 4}).at(1)(1, 0, 2) == 31);
  CHECK(read(counting("(2, 2, 4, 1)", 16), {1, 2, 4}).at(1)(0, 1, 2) == 14);
  CHECK(read(counting("(3, 3, 3)", 27), {3, 3, 3}).at(0)(1, 0, 0) == 9);
  CHECK(read(counting("(2, 3, 5, 5)", 150), {75}).at(1)(1) == 76);
}

TEST_CASE("a PNG is scaled by its depth", "[io]") {
  CHECK(read(png(2, 8, 2, {{0, 0, 0, 0, 51, 0}}), {3, 1, 2}).at(0)(1, 0, 1) == 0.2);
  CHECK(read(png(2, 16, 0, {{0, 0, 1, 2}}), {2}).at(0)(1) == 258 / 65535.0);
  CHECK(read(png(1, 8, 2, {{51, 51, 51}}), {1, 1, 1}).at(0)(0, 0, 0) == 0.2);
}

TEST_CASE("images that do not fit are refused with both shapes", "[io]") {
  CHECK(contains(failure(counting("(4, 2)", 8), {1, 2, 4}),
                 "x: its shape [4, 2] does not fit the model's input shape [1, 2, 4]"));
  CHECK(contains(failure(counting("(3, 2, 4)", 24), {3, 4, 2}), "does not fit"));
  CHECK(contains(failure(counting("(5, 5, 3)", 75), {75}), "flatten colour images"));
  CHECK(contains(failure(counting("(2, 32)", 64), {64}), "does not fit"));
  CHECK(contains(failure(counting("(0, 4)", 0), {4}), "holds no inputs"));
  CHECK_THROWS_AS(read(counting("(4,)", 4), {2, 0}), ArgumentError);
}

TEST_CASE("pixels must be finite and of a known scale", "[io]") {
  CHECK(contains(failure(npy("<i8", "(1,)", pack<std::int64_t>({1})), {1}), "scale is unknown"));
  const Images images = read(npy("<f8", "(2, 1)", pack<double>({std::numeric_limits<double>::infinity(), -3})), {1});
  CHECK(contains(message_of<FileError>([&] { images.at(0); }), "input 0 holds inf"));
  CHECK(images.at(1)(0) == -3);
}

}  // namespace deept::test::images_tests
