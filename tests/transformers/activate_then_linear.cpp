#include <deept/transformers/activate_then_linear.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test::gelu_series_tests {

constexpr double density = 0.3989422804014327;

inline double erf_form(double x) { return x * (1 + std::erf(x / std::sqrt(2))) / 2; }
inline double tanh_form(double x) { return x * (1 + std::tanh(2 * density * (x + 0.044715 * x * x * x))) / 2; }

inline Z2 sum_of_gelus(const Z2& x, Activation activation = Activation::gelu, const Options& options = {}) {
  const Linear<Float64> ones{Tensor64::constant({1, x.size()}, 1), Tensor64::constant({1}, 0)};
  return activate_then_linear(x, activation, ones, options);
}

TEMPLATE_LIST_TEST_CASE("GELU and a linear layer in one step are sound", "[transformers]", Zonotopes) {
  using B = BackendOf<TestType>;
  std::mt19937 random(1);
  const plain::Linear expand(100, 4, random, 1), project(3, 100, random, 0.125);
  const bool by_tanh = GENERATE(false, true);
  check_sound<TestType>(
      [&](const TestType& x) {
        return activate_then_linear(linear(x, expand.on<B>()), by_tanh ? Activation::gelu_tanh : Activation::gelu,
                                    project.on<B>());
      },
      [&](const Matrix& x) { return project(expand(x).unaryExpr(by_tanh ? &tanh_form : &erf_form)); },
      {.rows = 2, .widths = {0, 1e-12, 0.05, 0.6, 3}});
}

TEST_CASE("GELU's series misses no more than its rest, and the tanh form bends nearly alike", "[transformers]") {
  double worst = 0, gap = 0;
  for (int step = -1000; step <= 1000; ++step) {
    const double centre = step / 100.0, h = 1e-3;
    for (const double d : {-3.0, -1.0, -0.1, 0.3, 2.0}) {
      const detail::GeluSeries series(centre, std::abs(d));
      double sum = detail::GeluCurve::at(centre)(centre + d), power = d;
      for (const double coefficient : series.coefficients) sum += coefficient * (power *= d);
      worst = std::max(worst, std::abs(erf_form(centre + d) - sum) / series.rest);
    }
    check_close(detail::GeluTanhCurve::curvature_at(centre),
                (tanh_form(centre - h) - 2 * tanh_form(centre) + tanh_form(centre + h)) / (h * h), 1e-6);
    const auto apart = [](double x) { return tanh_form(x) - erf_form(x); };
    gap =
        std::max(gap, std::abs(apart(centre + 2 * h) - 3 * apart(centre + h) + 3 * apart(centre) - apart(centre - h)) /
                          (h * h * h));
  }
  CHECK((0.1 < worst && worst <= 1));
  CHECK((0.9 * detail::gelu_third_gap < gap && gap < 0.99 * detail::gelu_third_gap));
}

// About 0, GELU is x / 2 + density (x^2 - x^4 / 6 + x^6 / 40 - ...). 300 neurons take more than one strip.
TEST_CASE("the errors of GELUs that move apart add as squares", "[transformers]") {
  const double n = 300, r = 0.5, bend = density * (r * r + std::pow(r, 4) / 6 + std::pow(r, 6) / 40);
  const Z2 x = Z2::ball(Tensor64::constant({1, 300}, 0), r);
  const double reach = std::sqrt(n) * (r / 2 + bend);
  check_bounds(sum_of_gelus(x), 0, -reach, reach, 1e-3);
  check_close(half_widths(sum_of_gelus(x, Activation::gelu_tanh))(0), reach + n * 6e-3 / 6 * r * r * r, 1e-3);
  check_close(half_widths(sum_of_gelus(x, Activation::gelu, {.method = Method::fast}))(0),
              std::sqrt(n) * r / 2 + n * (erf_form(r) - r / 2) / 2, 1e-2);
}

TEST_CASE("the errors of GELUs that move as one add up", "[transformers]") {
  const double r = 0.1;
  const Z2 x = broadcast(Z2::ball(Tensor64::constant({1, 1}, 0), r), {1, 300});
  const double reach = 300 * (r / 2 + density * (r * r + std::pow(r, 4) / 6));
  check_bounds(sum_of_gelus(x), 0, -reach, reach, 1e-4);
  CHECK(bounds(sum_of_gelus(x)).upper[0] >= 300 * erf_form(r));
}

TEST_CASE("the image of an ellipsoid keeps a ridge where the weights cancel it", "[transformers]") {
  const Tensor64 half = Matrix{{0.5, 0}, {1, 0.5}}, extents = Matrix{{1, 1}}, weight = Matrix{{1, -1}},
                 image = Matrix{{0}};
  detail::write_images<Float64>({2, buffer_of(half)}, buffer_of(extents), buffer_of(weight), 0x1p-40,
                                buffer_of(image).data());
  CHECK(image[0] >= 4 * 0x1p-40 * (1 - 1e-9));  // each of four cells may be off by the share
}

TEST_CASE("a GELU series keeps an unbounded entry unbounded, and checks its layer", "[transformers]") {
  const Z2 x = Z2::ball(Tensor64::constant({1, 50}, 1), 0.1);
  CHECK(is_unbounded(sum_of_gelus(x * 1e200 * 1e200)));
  const Linear<Float64> narrow{Tensor64::constant({1, 49}, 1), Tensor64::constant({1}, 0)};
  check_refused([&] { activate_then_linear(x, Activation::gelu, narrow); }, "weight of shape");
}

}  // namespace deept::test::gelu_series_tests
