// The manual's snippets that no example holds. tests/cli/test_manual.py sees that they are the same.

#include <deept/verify/certify.hpp>

#include "support/plain.hpp"
#include "support/zonotopes.hpp"

namespace deept::test::manual {

using B = deept::EigenBackend<double>;  // or ThrustBackend<double>
using Z = deept::MultiNormZonotope<deept::Rigorous<B>, deept::L2>;

TEST_CASE("the manual's masks hide a sentence's last token", "[verify]") {
  std::mt19937 random(1);
  const Index tokens = 4;
  const auto weights = plain::Attention(4, 2, 2, random).on<B>();
  const Options options;
  const Z x = Z::ball_around_row(random_matrix(tokens, 4, random), 3, 100);

  Z h = self_attention(x, weights, options, deept::causal_mask(tokens));
  Z sentence = mean_pool(h, deept::padding_mask(tokens, /*shown=*/3));

  CHECK(half_widths(sentence).maxCoeff() < 1e-6);
}

TEST_CASE("the manual's claim holds", "[verify]") {
  const auto network = plain::half_plane<B>();
  const Eigen::Vector2d input(0, 0);

  const deept::Claim safe = output(0) - 2 * output(1) < 0.5 or (output(1) > 0.25 and output(0) < 3);
  const double margin = certify(network, input, {.norm = deept::NormKind::linf, .features = {0}}, 0.1, safe).margin;

  check_close(margin, 2.2);
}

TEST_CASE("the manual's check passes a sound transformer", "[verify]") {
  std::mt19937 random(1);
  const Z x = Z::ball(Eigen::Vector2d(0.5, -0.25), 1);

  const deept::SymbolValues values = sample_symbols(x, random, deept::Sample::corner);
  const auto point = evaluate(x, values);
  const auto [lower, upper] = bounds(substitute(tanh(x), values));  // must hold tanh(point)

  for (Index e = 0; e < 2; ++e) CHECK((lower[e] <= std::tanh(point[e]) && std::tanh(point[e]) <= upper[e]));
}

}  // namespace deept::test::manual
