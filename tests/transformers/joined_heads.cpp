#include <deept/transformers/attention.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test::joined_heads_tests {

/// `weights` are `(heads, queries, tokens)`, and every token has the same `share` in the common vector.
template <Zonotope Z>
Z mixed(const Z& weights, const Z& v, double share) {
  const Index heads = weights.shape()[0], tokens = v.shape()[0];
  const detail::AttentionProducts products(v.shape().with(0, weights.shape()[1]), v.shape(), v.shape(), heads);
  const auto shares = TensorOf<Z>::constant({heads, tokens}, share);
  return Z(detail::values_across_heads(products.values, form_of(weights), form_of(v), buffer_of(shares)));
}

TEMPLATE_LIST_TEST_CASE("one ball for all heads is sound", "[transformers]", Zonotopes) {
  using Z = TestType;
  std::mt19937 random(1);
  const plain::Linear scores(2 * 2 * 3, 12, random);
  const double share = GENERATE(0.0, 1.0 / 3);
  check_sound<Z>(
      [&](const Z& x) {
        return mixed(softmax(reshape(linear(reshape(x, {12}), scores.on<BackendOf<Z>>()), {2, 2, 3})), x, share);
      },
      [&](const Matrix& x) {
        const Matrix flat = scores(Matrix::Map(x.data(), 1, 12)), p = plain::softmax(Matrix::Map(flat.data(), 4, 3));
        Matrix y(2, 4);
        y << p.topRows(2) * x.leftCols(2), p.bottomRows(2) * x.rightCols(2);
        return y;
      },
      {.widths = {1e-12, 1e-4, 0.1, 0.6, 3}});
}

// Head h adds r xi_h eta_h, for two unit balls. The ellipsoid of those is a ball of radius r.
TEST_CASE("the remainders of heads add as squares", "[transformers]") {
  constexpr Index heads = 9;
  constexpr double r = 0.25;
  const Z2 moves = Z2::ball(Tensor64::constant({heads, 1, 1}, 0), r) * Tensor64({2}, {1, -1});
  const Z2 y = mixed(moves + 0.5, Z2::ball_around_row(Tensor64::constant({2, heads}, 0), 0, 1), 0);
  check_close(explain(sum(y)).half_widths.at("attention"), r * std::sqrt(heads), 1e-6);
}

}  // namespace deept::test::joined_heads_tests
