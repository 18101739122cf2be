#include <deept/transformers/softmax.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("softmax is sound", "[transformers]", Zonotopes) {
  using Z = TestType;
  for (const Index columns : {1, 2, 5}) {
    CAPTURE(columns);
    check_sound_with_options<Z>([](const Z& x, const Options& o) { return softmax(x, o); }, plain::softmax,
                                {.rows = 2, .columns = columns, .widths = {0, 1e-12, 1e-4, 0.3, 1, 4, 15, 1000}});
  }
  const Eigen::RowVector4d peaked(200, 0, -6, 197);
  check_sound_with_options<Z>([&](const Z& x, const Options& o) { return softmax(x + peaked, o); },
                              [&](const Matrix& x) { return plain::softmax(x.rowwise() + peaked); },
                              {.widths = {0, 0.5, 4}});
}

TEST_CASE("the paper's softmax is a reciprocal of exponentials of differences", "[transformers]") {
  const ZInf scores = intervals({{0, 1}, {0, 0}}), shift = broadcast(intervals({{-50, 50}}), {2});
  // exp(s_0) lies within [low, e], so the denominator of p_1 within [1 + low, 1 + e]; 1 / x is largest at its left end.
  const double slope = std::exp(1) - 1, low = slope * (1 - std::log(slope)), t = std::sqrt((1 + low) * (2 + slope));
  check_bounds(softmax(scores + shift, {.method = Method::fast, .sum_refinement = false}), 1,
               2 / t - (2 + slope) / (t * t), 1 / (1 + low));
}

TEST_CASE("the tight softmax is its Jacobian but for terms of second order, and sums to 1", "[transformers]") {
  // For p = (1/4, 3/4), the first weight moves by 3/16 of the difference of the scores.
  const ZInf scores = intervals({{-1e-3, 1e-3}, {std::log(3), std::log(3)}}), p = softmax(scores);
  check_bounds(p - broadcast(slice(scores, 0, 0, 1), {2}) * (3.0 / 16), 0, 0.25, 0.25, 2e-7);
  check_bounds(sum(softmax(scores * 10.0)), 0, 1, 1);
}

TEST_CASE("the sum refinement makes a row sum to 1", "[transformers]") {
  std::mt19937 random(1);
  const Z2 scores = random_zonotope<Z2>({}, 1, 2, random);
  CHECK(half_widths(sum(softmax(scores, {.method = Method::fast, .sum_refinement = false}))).minCoeff() > 0.01);
  const Z2 total = sum(softmax(scores, {.method = Method::fast}));
  for (Index r = 0; r < 3; ++r) check_bounds(total, r, 1, 1);
}

TEST_CASE("step 3 narrows an error symbol that the sum rules out", "[transformers]") {
  // 0.75 + 0.5 e and 0.5 + 0.125 f sum to 1 only for 0.5 e in [-0.375, -0.125].
  auto p = form_of(intervals({{0.25, 1.25}, {0.375, 0.625}}));
  const auto fresh = std::exchange(p.blocks, {});
  const ZInf narrowed(detail::narrow_fresh_symbols(p, fresh));
  check_bounds(narrowed, 0, 0.375, 0.625);
  check_bounds(narrowed, 1, 0.375, 0.625);
}

TEMPLATE_LIST_TEST_CASE("softmax of enormous scores still holds [0, 1]", "[transformers]", Zonotopes) {
  for (const Options& options : all_options()) {
    const auto [lower, upper] =
        bounds(softmax(intervals<TestType>({{-1000, 1000}, {-1000, 1000}, {-1000, 1000}}), options));
    CHECK((-2 < lower[0] && lower[0] <= 0 && 1 <= upper[0] && upper[0] < 2));
  }
}

TEMPLATE_LIST_TEST_CASE("a mask of the least float32 costs a softmax nothing", "[transformers]", Zonotopes) {
  using Z = TestType;
  const Eigen::RowVector4d mask(0, std::numeric_limits<float>::lowest(), 0, -1e9);
  check_sound_with_options<Z>([&](const Z& x, const Options& o) { return softmax(x + mask, o); },
                              [&](const Matrix& x) { return plain::softmax(x.rowwise() + mask); }, {.widths = {0.5}});
  const Z scores = intervals<Z>({{-1e-3, 1e-3}, {-1e-3, 1e-3}, {0, 0}, {0, 0}});
  const Z p = softmax(reshape(scores, {1, 4}) + mask);
  check_bounds(p, 0, 0.5 - 2.5e-4, 0.5 + 2.5e-4, 1e-5);
  check_bounds(p, 1, 0, 0, 1e-5);
}

TEST_CASE("the softmax of a point takes long rows, and keeps an overflow", "[transformers]") {
  const Z2 p = softmax(Z2::point(Tensor64::constant({1, 200'000}, 900)));
  check_bounds(p, 7, 5e-6, 5e-6, 1e-18);
  CHECK(is_unbounded(softmax(Z2::point(Tensor64({2}, {0, -1e200})) * 1e200)));
}

}  // namespace deept::test
