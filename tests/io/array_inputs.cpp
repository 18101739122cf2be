#include <deept/io/images.hpp>

#include "io/bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::array_inputs_tests {
namespace {

Images read(const std::string& bytes, const DataOptions& options = {}) {
  return Images::read(TempDir().write("x", bytes), {3}, options);
}

std::string failure(const std::string& bytes, const DataOptions& options = {}) {
  return message_of<FileError>([&] {
    const Images images = read(bytes, options);
    images.at(0);
    images.require_pixels();
  });
}

const std::string inputs = npy("|u1", "(2, 3)", {51, 0, 0, 102, 0, 0});
const std::string labels = npy("|u1", "(2,)", {7, 1});

}  // namespace

TEST_CASE("bytes are divided by 255 only where they are known to be pixels", "[io]") {
  CHECK(read(inputs).at(0)(0) == 0.2);
  CHECK(read(inputs, {.scale = Scale::by_format}).at(0)(0) == 51);
  CHECK(read(inputs, {.scale = Scale::as_stored}).at(0)(0) == 51);
  CHECK(contains(failure(inputs, {.scale = Scale::unknown}), "may be pixels or plain numbers"));
  CHECK(read(idx({3}, {51, 0, 0}), {.scale = Scale::by_format}).at(0)(0) == 0.2);
  CHECK(read(idx({3}, {51, 0, 0}), {.scale = Scale::as_stored}).at(0)(0) == 51);
  CHECK(read(npy("<i8", "(3,)", pack<std::int64_t>({-65, 0, 0})), {.scale = Scale::unknown}).at(0)(0) == -65);
  CHECK(contains(failure(npy("<i8", "(3,)", pack<std::int64_t>({(1LL << 53) + 1, 0, 0})), {.scale = Scale::as_stored}),
                 "too large to be exact"));
}

TEST_CASE("pixels outside the unit range are found anywhere in a file", "[io]") {
  CHECK(contains(failure(npy("<f4", "(2, 3)", pack<float>({0, 0, 0, 0, 0, 255}))), "x: holds the value 255"));
  CHECK(contains(failure(npy("<f4", "(3,)", pack<float>({0, -0.5, 0}))), "without normalisation"));
  CHECK_NOTHROW(read(npy("<f4", "(3,)", pack<float>({0, 0.5, 1}))).require_pixels());
}

TEST_CASE(".npz gives the inputs that fit, and labels that are named so", "[io]") {
  for (const auto& [x, y] :
       {std::pair{"x.npy", "y.npy"}, {"arr_0.npy", "arr_1.npy"}, {"test_images.npy", "test_labels.npy"}}) {
    const Images images = read(zip_archive({{y, labels}, {x, inputs}}));
    CHECK(images.at(1)(0) == 0.4);
    CHECK(images.label(0) == "7");
  }
  const std::string odd = zip_archive({{"x.npy", inputs}, {"digit.npy", labels}});
  CHECK_FALSE(read(odd).label(0).has_value());
  CHECK(read(odd).possible_labels() == "digit");
  CHECK(read(odd, {.label_column = "digit"}).label(1) == "1");
}

TEST_CASE(".npz with several sets of inputs needs one named", "[io]") {
  const std::string file = zip_archive({{"x_train.npy", inputs},
                                        {"y_train.npy", labels},
                                        {"x_test.npy", inputs},
                                        {"y_test.npy", npy("|u1", "(2,)", {3, 4})}});
  CHECK(contains(failure(file), "name the inputs with --array"));
  CHECK(read(file, {.array = "x_test"}).label(0) == "3");
  CHECK(contains(failure(inputs, {.array = "x"}), "--array does not apply"));
}

}  // namespace deept::test::array_inputs_tests
