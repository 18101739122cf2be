#include <deept/transformers/activation.hpp>
#include <deept/transformers/erf.hpp>
#include <deept/transformers/leaky_relu.hpp>

#include "support/soundness.hpp"

namespace deept::test::activation_tests {

// The definitions, as PyTorch's manual gives them.
double true_gelu(double x) { return x * (1 + std::erf(x / std::sqrt(2))) / 2; }
double true_gelu_tanh(double x) {
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}
double true_sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double true_silu(double x) { return x * true_sigmoid(x); }
double true_erf(double x) { return std::erf(x); }

struct Smooth {
  const char* name;
  std::function<Relaxation<double>(double, double)> relax;
  double (*function)(double);
};

std::vector<Smooth> smooth_functions() {
  return {{"gelu", GeluRelaxation{}, true_gelu},
          {"gelu_tanh", GeluTanhRelaxation{}, true_gelu_tanh},
          {"sigmoid", SigmoidRelaxation{}, true_sigmoid},
          {"silu", SiluRelaxation{}, true_silu},
          {"erf", ErfRelaxation{}, true_erf}};
}

/// The least and greatest of `function(x) - slope x` over a table.
std::pair<double, double> heights(double (*function)(double), double slope, double lower, double upper) {
  double least = HUGE_VAL, most = -HUGE_VAL;
  for (int i = 0; i <= 400; ++i) {
    const double x = std::lerp(lower, upper, i / 400.0), height = function(x) - slope * x;
    least = std::min(least, height);
    most = std::max(most, height);
  }
  return {least, most};
}

/// The radius of the narrowest band around that table, by a ternary search over slopes.
double narrowest(double (*function)(double), double lower, double upper) {
  const auto radius = [&](double slope) {
    const auto [least, most] = heights(function, slope, lower, upper);
    return (most - least) / 2;
  };
  double low = -1, high = 2;
  while (high - low > 1e-9) {
    const double third = (high - low) / 3;
    radius(low + third) < radius(high - third) ? high -= third : low += third;
  }
  return radius(low);
}

TEMPLATE_LIST_TEST_CASE("the activations are sound", "[transformers]", Zonotopes) {
  using Z = TestType;
  const auto check = [](const char* name, const std::function<Z(const Z&)>& transformer, double (*function)(double)) {
    CAPTURE(name);
    check_sound<Z>(transformer, [=](const Matrix& x) -> Matrix { return x.unaryExpr(function); });
  };
  check("gelu", gelu<Z>, true_gelu);
  check("gelu_tanh", gelu_tanh<Z>, true_gelu_tanh);
  check("sigmoid", sigmoid<Z>, true_sigmoid);
  check("silu", silu<Z>, true_silu);
  check("erf", erf<Z>, true_erf);
  check("leaky_relu", [](const Z& x) { return leaky_relu(x, 0.1); }, [](double x) { return x > 0 ? x : 0.1 * x; });
  check("abs", [](const Z& x) { return leaky_relu(x, -1); }, [](double x) { return std::abs(x); });
}

TEST_CASE("the smooth bands hold on awkward intervals", "[transformers]") {
  // Around each bend and each least value, and far out in both tails.
  const std::vector<double> ends{-1e200,  -800,   -30,  -6,     -2.4, -std::sqrt(2), -1.2785,
                                 -0.7518, -1e-9,  0,    1e-300, 0.5,  0.5 + 1e-15,   0.50002,
                                 1.41,    1.4186, 2.39, 4,      30,   1e200};
  for (const auto& [name, relax, function] : smooth_functions()) {
    for (const double lower : ends) {
      for (const double upper : ends) {
        if (upper < lower) continue;
        const auto band = relax(lower, upper);
        const auto [least, most] = heights(function, band.slope, lower, upper);
        // The definitions cancel in the left tail, so they are only good to a share of x.
        const double spare = band.radius + 1e-14 * (std::abs(lower) + std::abs(upper) + std::abs(band.offset));
        if (!(band.offset - spare <= least && most <= band.offset + spare)) FAIL(name << ' ' << lower << ' ' << upper);
      }
    }
    CHECK(std::isfinite(relax(-1e200, 1e200).radius));
  }
}

TEST_CASE("the smooth bands are within 2% of the narrowest", "[transformers]") {
  for (const Smooth& smooth : smooth_functions()) {
    for (const double centre : {-2.4, -1.3, 0.0, 0.4, 1.5}) {
      for (const double radius : {0.01, 0.5, 2.0, 8.0}) {
        CAPTURE(smooth.name, centre, radius);
        CHECK(smooth.relax(centre - radius, centre + radius).radius <=
              1.02 * narrowest(smooth.function, centre - radius, centre + radius));
      }
    }
  }
}

TEST_CASE("on a tiny interval a smooth band is the derivative, and an error of second order", "[transformers]") {
  for (const Smooth& smooth : smooth_functions()) {
    const auto f = smooth.function;
    const double x = -0.7, h = 1e-4;
    const double first = (f(x + h) - f(x - h)) / (2 * h), second = (f(x + h) - 2 * f(x) + f(x - h)) / (h * h);
    for (const double radius : {0.0, 1e-12, 1e-8, 1e-6, 1e-5, 1e-4}) {
      CAPTURE(smooth.name, radius);
      const auto band = smooth.relax(x - radius, x + radius);
      check_close(band.slope, first, 1e-7);
      CHECK(band.radius <= 1.01 * std::abs(second) * radius * radius / 4 + 1e-15);
    }
  }
}

TEST_CASE("GELU is half of x, and an even function", "[transformers]") {
  const ZInf x = intervals({{-1, 1}});
  check_bounds(gelu(x) - 0.5 * x, 0, 0, 0.6826894921370859 / 2, 1e-6);  // the normal law's mass within one deviation
}

TEST_CASE("a leaky ReLU lies between its chord and the parallel through its corner", "[transformers]") {
  const ZInf x = intervals({{-1, 3}, {-2, -1}}), y = leaky_relu(x, 0.2);
  check_bounds(y - 0.8 * x, 0, 0, 0.6);
  check_bounds(y - 0.2 * x, 1, 0, 0);
  check_refused([&] { leaky_relu(x, NAN); }, "slope");
}

TEST_CASE("activate applies the function of the same name", "[transformers]") {
  const Z2 x = Z2::point(Tensor64({1}, {-0.75}));
  for (const auto& [activation, expected] : {std::pair{Activation::relu, 0.0},
                                             {Activation::gelu, true_gelu(-0.75)},
                                             {Activation::gelu_tanh, true_gelu_tanh(-0.75)},
                                             {Activation::sigmoid, true_sigmoid(-0.75)},
                                             {Activation::silu, true_silu(-0.75)},
                                             {Activation::tanh, std::tanh(-0.75)}}) {
    check_bounds(activate(x, activation), 0, expected, expected);
  }
}

}  // namespace deept::test::activation_tests
