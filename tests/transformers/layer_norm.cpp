#include <deept/transformers/layer_norm.hpp>
#include <deept/transformers/tight/postponed_norm.hpp>
#include <deept/transformers/tight/region_norm.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("layer_norm is sound", "[transformers]", Zonotopes) {
  using Z = TestType;
  std::mt19937 random(1);
  const plain::LayerNorm exact(
      4, GENERATE(LayerNormKind::mean, LayerNormKind::mean_and_variance, LayerNormKind::root_mean_square), random);
  check_sound_with_options<Z>([&](const Z& x, const Options& o) { return layer_norm(x, exact.on<BackendOf<Z>>(), o); },
                              exact);
}

TEST_CASE("layer_norm is exact without the variance, and tight to first order with it", "[transformers]") {
  LayerNorm<Float64> norm{Tensor64::constant({4}, 2), Tensor64::constant({4}, 1), LayerNormKind::mean, 1e-12};
  const Eigen::Vector4d centre(1, -1, 1, -1);
  check_bounds(layer_norm(ZInf::ball(centre, 1), norm), 0, 0, 6);
  // The first row of the Jacobian, I - 11'/4 - cc'/4, is (1/2, 0, -1/2, 0).
  norm.kind = LayerNormKind::mean_and_variance;
  for (const Options& options : all_options()) {
    check_bounds(layer_norm(ZInf::ball(centre, 1e-5), norm, options), 0, 3 - 2e-5, 3 + 2e-5, 1e-8);
  }
  check_refused([&] { layer_norm(intervals({{0, 1}}), norm); }, "do not match");
  norm.epsilon = 0;
  check_refused([&] { layer_norm(ZInf::point(centre), norm); }, "epsilon");
}

TEMPLATE_LIST_TEST_CASE("layer_norm stays finite where the variance can vanish", "[transformers]", Zonotopes) {
  using T = TensorOf<TestType>;
  const LayerNorm<BackendOf<TestType>> norm{T::constant({4}, 1), T::constant({4}, 0), LayerNormKind::mean_and_variance,
                                            1e-12};
  for (const Options& options : all_options()) {
    check_bounds(layer_norm(TestType::box(T::constant({4}, 0.99), T::constant({4}, 1.01)), norm, options), 0,
                 -std::sqrt(3), std::sqrt(3), 1e-5);
  }
}

TEST_CASE("an RMS norm keeps the mean, and is tight to first order", "[transformers]") {
  const LayerNorm<Float64> norm{Tensor64::constant({4}, 1), Tensor64::constant({4}, 0), LayerNormKind::root_mean_square,
                                1e-12};
  const Tensor64 mean({1, 4}, {0.25, 0.25, 0.25, 0.25});
  for (const Options& options : all_options()) {
    // At c = (2, 2, 2, 2) the first row of the Jacobian, (I - cc'/16) / 2, is (3, -1, -1, -1) / 8.
    check_bounds(layer_norm(ZInf::ball(Tensor64::constant({4}, 2), 1e-5), norm, options), 0, 1 - 0.75e-5, 1 + 0.75e-5,
                 1e-8);
    // Around 0 a row may point along one axis, or have equal entries.
    const ZInf anywhere = layer_norm(ZInf::ball(Tensor64::constant({4}, 0), 1), norm, options);
    check_bounds(anywhere, 0, -2, 2, 1e-5);
    CHECK(bounds(linear(anywhere, mean)).upper[0] >= 1 - 1e-9);
  }
}

TEST_CASE("the remainder of a norm is halved where errors move both factors", "[transformers]") {
  // For the row (1 + a) u + b v over a disc of radius r, the part along v is b - a b + O(r^3), and |a b| <= r^2 / 2.
  const double r = 1e-2;
  const Eigen::Vector4d u(0.5, -0.5, 0.5, -0.5), v(0.5, 0.5, -0.5, -0.5);
  const Tensor64 generators((Matrix(4, 2) << r * u, r * v).finished());
  const Z2 x(
      detail::add_error(form_of(Z2::point(u)), detail::ball_block(buffer_of(generators), detail::Ids(4), "ball")));
  const LayerNorm<Float64> norm{Tensor64::constant({4}, 0.5), Tensor64::constant({4}, 0),
                                LayerNormKind::mean_and_variance, 1e-12};
  check_bounds(linear(layer_norm(x, norm), Tensor64(Matrix(v.transpose()))), 0, -r - r * r / 2, r + r * r / 2, 2e-6);
}

TEMPLATE_LIST_TEST_CASE("the norm of a region is sound", "[transformers]", Zonotopes) {
  using Z = TestType;
  std::mt19937 random(1);
  plain::LayerNorm exact(4, LayerNormKind::mean_and_variance, random);
  exact.epsilon = GENERATE(0x1p-40, 0.25);
  const auto run = [&](const Z& x) { return detail::layer_norm_of_region(x, exact.on<BackendOf<Z>>(), {}); };
  check_sound<Z>(run, exact);

  int replaced = 0;
  for (const double radius : {0.01, 0.1, 0.25, 0.5, 0.8, 2.0}) {
    for (int kind = 0; kind < 6; ++kind) {
      CAPTURE(radius, kind);
      const TensorOf<Z> centre(random_matrix(3, 4, random));
      Z x = visit_norm(all_norms[kind % 3], [&]<Norm P>(P) {
        using Region = MultiNormZonotope<typename Z::ArithmeticType, P>;
        return Z(form_of(kind < 3 ? Region::ball_around_each_row(centre, {0, 2}, radius)
                                  : Region::ball_around_rows(centre, {0, 2}, radius)));
      });
      if (Z::rigorous) x = Z(detail::charge_error(form_of(x), detail::filled<BackendOf<Z>>(3, 4, radius / 64)));
      const Z y = run(x);
      replaced += detail::main_input(form_of(y)) != detail::main_input(form_of(x)) ? 1 : 0;
      check_holds(x, y, exact, random);
    }
  }
  CHECK(replaced >= 15);
}

TEST_CASE("the cap of a row whose squares overflow float32 still points its way", "[transformers]") {
  using T = Tensor<Float32>;
  const auto x = MultiNormZonotope<Float32, L2>::ball(T({2}, {3e19, -3e19}), 1);
  check_bounds(detail::layer_norm_of_region(x, {T::constant({2}, 1), T::constant({2}, 0)}, {}), 0, 1, 1, 1e-4);
}

TEST_CASE("the norm of a hull holds each candidate's", "[transformers]") {
  std::mt19937 random(1);
  const plain::LayerNorm exact(4, LayerNormKind::mean_and_variance, random);
  const Matrix first = random_matrix(3, 4, random, 0.125).rowwise() + Eigen::RowVector4d(1, -1, 0, 0);
  const Z1 x = Z1::hull_of_rows({first, random_matrix(1, 4, random)});
  check_holds(x, detail::layer_norm_of_region(x, exact.on<Float64>(), {}), exact, random);
}

TEST_CASE("the norm of a ball is its cap", "[transformers]") {
  const LayerNorm<Float64> norm{Tensor64::constant({4}, 0.5), Tensor64::constant({4}, 0),
                                LayerNormKind::mean_and_variance, 1e-12};
  const Tensor64 centre({4}, {1, -1, 1, -1}), along_and_across({2, 4}, {0.5, -0.5, 0.5, -0.5, 0.5, 0.5, -0.5, -0.5});
  const auto parts = [&](const auto& x) { return linear(detail::layer_norm_of_region(x, norm, {}), along_and_across); };
  // The tangents from 0 to a ball of radius 1.2 at distance 2 have sine 0.6, and a cube of radius 0.6 fits in that
  // ball.
  const auto check_cap = [](const auto& y) {
    check_bounds(y, 0, 0.8, 1, 1e-6);
    check_bounds(y, 1, -0.6, 0.6, 1e-6);
  };
  check_cap(parts(Z2::ball(centre, 1.2)));
  check_cap(parts(ZInf::ball(centre, 0.6)));
  // A corner of this l1 ball moves the row by 1/2 along and by 1/2 in that direction across, and by sqrt(1/2) in all.
  const Z1 hull = parts(Z1::ball(centre, 1));
  check_bounds(hull, 0, 1.5 / std::sqrt(1.5 * 1.5 + 0.5), 1, 1e-6);
  check_bounds(hull, 1, -0.5 / 1.5, 0.5 / 1.5, 1e-6);
}

template <Zonotope Z>
Z between_norms(const Z& x, const EncoderLayer<BackendOf<Z>>& layer) {
  return detail::feed_forward_between_norms(x, layer.attention_norm, layer.expand, layer.project,
                                            layer.feed_forward_norm, {});
}

TEMPLATE_LIST_TEST_CASE("a feed-forward block between two norms is sound", "[transformers]", Zonotopes) {
  using Z = TestType;
  std::mt19937 random(1);
  plain::EncoderLayer layer(4, LayerNormKind::mean_and_variance, random);
  layer.first_norm.epsilon = GENERATE(0x1p-30, 0.25);
  layer.second_norm.epsilon = layer.first_norm.epsilon < 0.1 ? 0.25 : 0x1p-30;
  const auto exact = [&](const Matrix& x) {
    const Matrix y = layer.first_norm(x);
    return layer.second_norm(y + layer.feed_forward(y));
  };
  check_sound<Z>([&](const Z& x) { return between_norms(x, layer.on<BackendOf<Z>>()); }, exact);
}

TEST_CASE("two norms with nothing between them cost one remainder", "[transformers]") {
  const LayerNorm<Float64> norm{Tensor64::constant({4}, 1), Tensor64::constant({4}, 0),
                                LayerNormKind::mean_and_variance, 1e-12};
  const Linear<Float64> zero{Tensor64::constant({4, 4}, 0), Tensor64::constant({4}, 0)};
  const EncoderLayer<Float64> layer{{zero, zero, zero, zero, 1}, norm, zero, zero, norm};
  const Z2 x = Z2::ball(Tensor64({4}, {1, -1, 2, -2}), 0.5);
  check_close(half_widths(between_norms(x, layer)), half_widths(layer_norm(x, norm)), 1e-6);
}

}  // namespace deept::test
