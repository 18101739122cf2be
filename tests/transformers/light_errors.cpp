#include <deept/transformers/attention.hpp>
#include <deept/transformers/square.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

template <Zonotope Z>
Z with_light_errors(const Z& x, Index max_symbols) {
  return Z(detail::reduced_for_attention(form_of(x), {.max_symbols = max_symbols}));
}

TEMPLATE_LIST_TEST_CASE("attention is sound where it encloses light errors", "[transformers]", Zonotopes) {
  using Z = TestType;
  std::mt19937 random(1);
  const plain::Attention exact(4, 2, 2, random);
  const auto weights = exact.on<BackendOf<Z>>();
  for (const Index max_symbols : {0, 30}) {
    const auto layer = [&](const Z& x) {
      const Z tokens = with_light_errors(square(x), max_symbols);
      return tokens + self_attention(tokens, weights);
    };
    const auto of_squares = [&](const Matrix& x) -> Matrix {
      return x.cwiseAbs2() + exact(x.cwiseAbs2(), x.cwiseAbs2());
    };
    check_sound<Z>(layer, of_squares, {.rows = 6, .widths = {0, 0.05, 0.6}});
  }
}

TEST_CASE("light errors do not spread, and a mean of them keeps its exact range", "[transformers]") {
  // Forty tokens of one feature, each within its own number of 0. Equal keys make attention their mean.
  constexpr Index tokens = 40;
  const Tensor64 zero = Tensor64::constant({tokens, 1}, 0);
  const Matrix widths = Eigen::VectorXd::LinSpaced(tokens, 1, tokens);
  const Z2 x = with_light_errors(add_noise(Z2::point(zero), Tensor64(widths)), 0);
  const Z2 y = attend(x, Z2::point(zero), x, 1);
  CHECK(symbol_count(row(y, 0)) < 8);
  CHECK((half_widths(y).array() - 20.5).abs().maxCoeff() < 0.01);
}

}  // namespace deept::test
