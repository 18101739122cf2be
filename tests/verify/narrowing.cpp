#include <deept/verify/attack.hpp>
#include <deept/verify/attempts/narrowing.hpp>
#include <deept/verify/certify.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEST_CASE("narrowing keeps the cap in which the margin may be negative", "[verify]") {
  // 0.6 - x_1 is negative on the cap x_1 > 0.6, which is 0.8 across.
  const Z2 ball = Z2::ball(Eigen::Vector3d(0, 0, 0), 1);
  const auto cut = [](detail::Narrowing<Float64>& left, Index entry, double level) {
    const Z2 margin = level - slice(recorded(Z2(left.region())), 0, entry, entry + 1);
    return left.cut({form_of(margin), 0, bounds(margin).lower[0]});
  };
  detail::Narrowing<Float64> left(form_of(ball));
  CHECK_FALSE(cut(left, 0, 0));
  REQUIRE(cut(left, 0, 0.6));
  const double t = 0.6 - left.margin_outside() / 0.99;
  CHECK(left.margin_outside() > 0);
  check_bounds(Z2(left.region()), 0, 2 * t - 1, 1);
  check_bounds(Z2(left.region()), 1, -std::sqrt(1 - t * t), std::sqrt(1 - t * t));
  CHECK_FALSE(detail::can_narrow(form_of(Z1::ball(Eigen::Vector3d(0, 0, 0), 1))));

  SECTION("a second cap leaves what the two have in common") {
    // That is the cap of height 0.6 sqrt(2) about the diagonal, whose ellipsoid has its centre at (0.6, 0.6).
    REQUIRE(cut(left, 1, 0.6));
    CHECK((!left.is_empty() &&
           (to_matrix(Z2(left.region()).centre()).leftCols(2).array() - 0.6).abs().maxCoeff() < 0.002));
  }
  SECTION("or nothing, if they do not meet") {
    REQUIRE(cut(left, 1, 0.85));  // 0.6^2 + 0.85^2 > 1
    CHECK(left.is_empty());
  }
}

TEST_CASE("narrowing certifies more, but never as far as an attack reaches", "[verify]") {
  double gain = 1;
  for (unsigned seed = 0; seed < 16; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const plain::Linear first(24, 5, random), second(24, 24, random), last(3, 24, random);
    const Mlp<Float64> model{{Tensor64::constant({5}, 0), Tensor64::constant({5}, 1)},
                             {first.on<Float64>(), second.on<Float64>(), last.on<Float64>()}};
    const Tensor64 input = random_matrix(1, 5, random);
    const Index label = predict(model, input).label;
    const Perturbation ball{seed % 2 ? NormKind::l2 : NormKind::linf};
    Schedule one_pass;
    one_pass.narrowings = 0;
    const double without = certified_radius(model, input, ball, label, one_pass, {.tolerance = 0.01}).radius;
    const double with = certified_radius(model, input, ball, label, {}, {.tolerance = 0.01}).radius;
    CHECK(with < nearest_attack(model, input, ball, with / 2, label).value().distance);
    CHECK(with > without / 1.05);  // a jagged margin is searched to five times the tolerance
    gain = std::max(gain, with / without);
  }
  CHECK(gain > 1.005);
}

TEST_CASE("a narrowed margin is no more than what holds outside the cap", "[verify]") {
  // The first pass gives 0.6 - x_1, which is 0.001 at the cap's edge. The second proves far more within the cap.
  int passes = 0;
  const auto pass = [&](const detail::AffineForm<Float64>& region, const Schedule&) {
    return ranged(-slice(Z2(region), 0, 0, 1) + (passes++ == 0 ? 0.6 : 5.0));
  };
  const double margin = detail::attempt<Float64>({form_of(Z2::ball(Eigen::Vector3d(0, 0, 0), 1)), pass}, {}).margin;
  CHECK((0 < margin && margin <= 0.001));
}

}  // namespace deept::test
