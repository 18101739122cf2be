#include <deept/transformers/rotary.hpp>

#include <numbers>

#include <deept/transformers/attention.hpp>

#include "support/plain.hpp"
#include "support/real.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("rotary is sound", "[transformers]", Zonotopes) {
  // Three quarter turns round to an angle whose cosine its correction could cancel.
  const std::vector<double> frequencies{GENERATE(1.0, std::numbers::pi / 2), 0.3};
  check_sound<TestType>([&](const auto& x) { return rotary(x, frequencies); },
                        [&](const Matrix& x) { return plain::rotary(x, frequencies); }, {.rows = 4, .columns = 8});
}

TEST_CASE("rotary turns each pair by its position", "[transformers]") {
  CHECK(rotary_frequencies(4, 16) == std::vector{1.0, 0.25});
  const Z2 x = Z2::ball(Tensor64({2, 4}, {1, 2, 3, 4, 1, 2, 3, 4}), 0.5);
  const Z2 y = rotary(x, {std::numbers::pi / 2, std::atan2(3, 4)});
  // (1, 3) turns by a quarter, and (2, 4) by the angle whose cosine is 0.8. A turn keeps an l2 ball's width.
  check_close(to_matrix(y.centre()), (Matrix(2, 4) << 1, 2, 3, 4, -3, -0.8, 1, 4.4).finished());
  check_close(half_widths(y), Matrix::Constant(2, 4, 0.5));
}

TEST_CASE("rigorous rotary positions cover the rounding of a large angle", "[transformers][rounding]") {
  using Z = MultiNormZonotope<Rigorous<Float64>, L2>;
  const double frequency = GENERATE(1000.1, std::numbers::pi / 2);
  constexpr Index tokens = 50;
  const auto [lower, upper] = bounds(rotary(Z::point(Eigen::RowVector2d(1, 0).replicate(tokens, 1)), {frequency}));
  for (Index e = 0; e < 2 * tokens; ++e) {
    const Index position = e / 2;
    const Real angle = Real(frequency) * static_cast<double>(position), truth = e % 2 == 0 ? cos(angle) : sin(angle);
    CHECK((Real(lower[e]) <= truth && truth <= Real(upper[e]) && upper[e] - lower[e] < 1e-12));
  }
}

TEMPLATE_LIST_TEST_CASE("repeat_heads is sound", "[transformers]", Zonotopes) {
  check_sound<TestType>([](const auto& x) { return repeat_heads(x, 2, 4); },
                        [](const Matrix& x) { return (Matrix(3, 8) << x.leftCols(2), x, x.rightCols(2)).finished(); });
}

TEST_CASE("heads must fit their rows", "[transformers]") {
  const Z2 x = Z2::point(Tensor64::constant({3, 6}, 1));
  check_refused([&] { rotary(x, {1, 0.5}); }, "does not split into heads for 2 frequencies");
  check_refused([&] { rotary(x, {}); }, "0 frequencies");
  check_refused([&] { rotary(x, {1e9}); }, "over 2^24");
  check_refused([] { rotary_frequencies(3); }, "head_size");
  check_refused([] { rotary_frequencies(2, 0); }, "base");
  check_refused([&] { repeat_heads(x, 4, 8); }, "4 groups");
  check_refused([&] { repeat_heads(x, 2, 3); }, "3 heads");
}

}  // namespace deept::test
