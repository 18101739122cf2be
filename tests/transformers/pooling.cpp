#include <deept/transformers/pooling.hpp>

#include "support/soundness.hpp"
#include "support/windows.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("average pooling is sound", "[transformers]", Zonotopes) {
  const plain::Sliding sliding = plain::small_sliding();
  const Padding padding = GENERATE(Padding::counted, Padding::ignored);
  check_sound<TestType>([&](const auto& x) { return average_pool(reshape(x, sliding.image), sliding.window, padding); },
                        [&](const Matrix& x) { return plain::one_row(sliding.average(plain::flat(x), padding)); },
                        {.widths = {0, 0.6}});
}

TEMPLATE_LIST_TEST_CASE("max pooling is sound", "[transformers]", Zonotopes) {
  const plain::Sliding sliding =
      GENERATE(plain::small_sliding(), plain::Sliding{{2, 1, 6}, {{1, 3}, {1, 1}, {0, 0, 0, 0}, {1, 2}}});
  check_sound<TestType>([&](const auto& x) { return max_pool(reshape(x, sliding.image), sliding.window); },
                        [&](const Matrix& x) { return plain::one_row(sliding.largest(plain::flat(x))); },
                        {.widths = {0, 1e-4, 0.6, 3}});
}

TEST_CASE("average pooling is exact, and counts padding but no overhang", "[transformers]") {
  const ZInf x = reshape(intervals({{0, 3}, {3, 6}, {-3, 3}, {6, 6}}), {1, 4});
  const Window window{.size = {3}, .strides = {2}, .pads = {1, 1}, .round_up = true};
  const ZInf counted = average_pool(x, window), ignored = average_pool(x, window, Padding::ignored);
  CHECK(counted.shape() == Shape{1, 3});
  check_bounds(counted, 0, 1, 3);
  check_bounds(counted, 1, 2, 5);
  check_bounds(counted, 2, 3, 3);
  check_bounds(ignored, 0, 1.5, 4.5);
  check_bounds(ignored, 2, 6, 6);
}

TEST_CASE("max pooling is exact where one entry wins, even through shared symbols", "[transformers]") {
  const ZInf a = intervals({{-5, 5}}), x = reshape(concatenate({a, a + 1.0, a - 1.0}, 0), {1, 3});
  const ZInf y = max_pool(x, {{3}});
  check_bounds(reshape(y, {1}) - a, 0, 1, 1);
  CHECK(symbol_count(y) == symbol_count(a));
}

TEMPLATE_LIST_TEST_CASE("a huge loser does not disturb a maximum", "[transformers]", Zonotopes) {
  for (const double width : {0.0, 1.0}) {
    const auto x = intervals<TestType>({{-3e38, -3e38}, {3, 3 + width}, {1, 1 + width}, {-3e38, -3e38}});
    const TestType y = max_pool(reshape(x, {1, 4}), {{2}, {2}});
    check_bounds(y, 0, 3, 3 + width, 1e-6);
    check_bounds(y, 1, 1, 1 + width, 1e-6);
  }
}

TEST_CASE("an open comparison costs the band of one ReLU", "[transformers]") {
  // max(a, b) - (a + b) / 2 is |a - b| / 2, which ranges over [0, 1].
  const ZInf x = reshape(intervals({{-1, 1}, {-1, 1}}), {1, 2});
  check_bounds(max_pool(x, {{2}}) - mean(x), 0, 0, 1);
}

TEST_CASE("padding never wins a max pooling, and a window must see more than it", "[transformers]") {
  const ZInf x = reshape(intervals({{-3, -2}}), {1, 1});
  check_bounds(max_pool(x, {{3}, {1}, {1, 1}}), 0, -3, -2);
  check_refused([&] { max_pool(x, {{1}, {1}, {1, 0}}); }, "only padding");
  check_refused([&] { average_pool(x, {{1}, {1}, {1, 0}}, Padding::ignored); }, "only padding");
  check_refused([&] { max_pool(x, {{1, 1}}); }, "2 axes");
}

}  // namespace deept::test
