#include <deept/graph/trace.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test::gated_series_tests {

inline double exact(Activation f, double x) {
  if (f == Activation::silu) return x / (1 + std::exp(-x));
  if (f == Activation::gelu) return x * (1 + std::erf(x / std::sqrt(2))) / 2;
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

TEMPLATE_LIST_TEST_CASE("a gated block in one step is sound", "[transformers]", Zonotopes) {
  using B = BackendOf<TestType>;
  std::mt19937 random(1);
  const plain::Linear gate(40, 4, random, 1), up(40, 4, random, 1), down(3, 40, random, 0.125);
  const Activation f = GENERATE(Activation::silu, Activation::gelu_tanh);
  const auto block = [&](const TestType& x) {
    return linear(linear(x, up.on<B>()) * activate(linear(x, gate.on<B>()), f), down.on<B>());
  };
  check_sound<TestType>([&](const TestType& x) { return run_traced(block, x); },
                        [&](const Matrix& x) {
                          return down(gate(x).unaryExpr([&](double g) { return exact(f, g); }).cwiseProduct(up(x)));
                        },
                        {.rows = 2, .widths = {0, 1e-12, 0.05, 0.6, 3}});
}

TEST_CASE("a gate's cubic misses no more than its rest", "[transformers]") {
  for (const Activation f : {Activation::silu, Activation::gelu, Activation::gelu_tanh}) {
    double worst = 0;
    for (int step = -1000; step <= 1000; ++step) {
      for (const double a : {-3.0, -1.0, -0.1, 0.01, 0.3, 2.0}) {
        const double x = step / 100.0;
        const auto c = f == Activation::silu ? detail::silu_cubic(x, std::abs(a))
                                             : detail::gelu_cubic(x, std::abs(a), f == Activation::gelu_tanh);
        worst = std::max(worst,
                         std::abs(exact(f, x + a) - c.value - a * (c.slope + a * (c.second + a * c.third))) / c.rest);
      }
    }
    CHECK((0.4 < worst && worst <= 1));
  }
}

// About 0 a neuron is a b / 2, and the symmetric product of two unit vectors at right angles has length 1 / sqrt(2).
TEST_CASE("the errors of gates that move apart add as squares", "[transformers]") {
  constexpr Index n = 50;
  constexpr double radius = 1e-3;
  const auto block = [](const Z2& x) { return linear(silu(row(x, 0)) * row(x, 1), Tensor64::constant({1, n}, 1)); };
  const Z2 y = run_traced(block, Z2::ball(Tensor64::constant({2, n}, 0), radius));
  check_close(half_widths(y)(0) / (radius * radius), std::sqrt(n / 8.0), 0.005);
}

}  // namespace deept::test::gated_series_tests
