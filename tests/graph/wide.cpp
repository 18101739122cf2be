// The passes that only a wide network, or one under a causal mask, meets.

#include <deept/verify/certify.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test::wide_tests {

/// Two causal pre-norm layers between four features and three, with the same weights.
struct Decoder {
  Decoder(Index width, std::mt19937& random)
      : widen(width, 4, random),
        narrow(3, width, random, 0.05),
        expand(40, width, random, 0.1),
        project(width, 40, random, 0.2),
        norm(width, LayerNormKind::mean_and_variance, random),
        attention(width, 6, width / 6, random) {
    for (plain::Linear* each : {&attention.query, &attention.key, &attention.value, &attention.output})
      each->weight *= 0.12;
  }

  Matrix exact(const Matrix& x) const {
    Matrix h = widen(x);
    for (int layer = 0; layer < 2; ++layer) {
      const Matrix tokens = norm(h);
      for (Index t = 0; t < h.rows(); ++t) h.row(t) += attention(tokens.row(t), tokens.topRows(t + 1));
      h += project(expand(norm(h)).unaryExpr([](double z) { return z * (1 + std::erf(z / std::sqrt(2))) / 2; }));
    }
    return narrow(h);
  }

  template <Zonotope Z>
  Z bounded(const Z& x, const Schedule& schedule = {}) const {
    using B = BackendOf<Z>;
    const Options& options = schedule.defaults;
    const auto steps = [&](const Z& input) {
      Z h = linear(input, widen.on<B>());
      for (int layer = 0; layer < 2; ++layer) {
        h = h +
            self_attention(layer_norm(h, norm.on<B>(), options), attention.on<B>(), options, causal_mask(h.shape()[0]));
        h = h + linear(gelu(linear(layer_norm(h, norm.on<B>(), options), expand.on<B>())), project.on<B>());
      }
      return linear(h, narrow.on<B>());
    };
    return run_traced(steps, x, schedule);
  }

  plain::Linear widen, narrow, expand, project;
  plain::LayerNorm norm;
  plain::Attention attention;
};

TEMPLATE_LIST_TEST_CASE("a wide causal network is sound, whichever token moves", "[graph]", Zonotopes) {
  std::mt19937 random(1);
  const Decoder decoder(258, random);
  for (const Index token : {0, 1}) {
    CAPTURE(token);
    const auto x = balls_in<TestType>(all_norms[1 + token], random_matrix(3, 4, random), {token}, 0.02);
    check_holds(x, decoder.bounded(x), [&](const Matrix& at) { return decoder.exact(at); }, random);
  }
}

TEST_CASE("the tokens before the one that moves get no symbols, and the others lose nothing", "[graph]") {
  std::mt19937 random(1);
  const Decoder decoder(12, random);
  const Z2 x = Z2::ball_around_row(random_matrix(4, 4, random), 2, 0.05);
  Schedule together;
  together.skipped_passes = {Pass::fixed_rows};
  const Z2 apart = decoder.bounded(x), whole = decoder.bounded(x, together);
  CHECK(symbol_count(slice(apart, 0, 0, 2)) == 0);
  CHECK(half_widths(apart).sum() < 1.001 * half_widths(whole).sum());
  check_holds(x, apart, [&](const Matrix& at) { return decoder.exact(at); }, random);
}

}  // namespace deept::test::wide_tests
