#include <deept/transformers/elu.hpp>
#include <deept/transformers/log.hpp>
#include <deept/transformers/pow.hpp>
#include <deept/transformers/softplus.hpp>
#include <deept/transformers/trigonometry.hpp>

#include "support/soundness.hpp"

namespace deept::test::curve_tests {

using Curve = detail::op::Curve;
using Function = double (*)(double);

double true_softplus(double x) { return x > 40 ? x : std::log1p(std::exp(x)); }
double true_mish(double x) { return x * std::tanh(true_softplus(x)); }
double true_elu(double x) { return x > 0 ? x : std::expm1(x); }

Exact entrywise(Function function) {
  return [=](const Matrix& x) -> Matrix { return x.unaryExpr(function); };
}

TEMPLATE_LIST_TEST_CASE("the less common curves are sound", "[transformers]", Zonotopes) {
  using Z = TestType;
  check_sound<Z>([](const Z& x) { return concatenate({sin(x), cos(x * 3.0), atan(x)}, 0); },
                 [](const Matrix& x) {
                   return (Matrix(9, 4) << x.array().sin(), (3 * x).array().cos(), x.array().atan()).finished();
                 });
  check_sound<Z>(softplus<Z>, entrywise(true_softplus));
  check_sound<Z>(mish<Z>, entrywise(true_mish));
  check_sound<Z>(selu<Z>, entrywise([](double x) {
                   return 1.0507009873554805 * (x > 0 ? x : 1.6732632423543772 * std::expm1(x));
                 }));
  const Operand positive{.centre = 2.5, .widths = {0, 1e-12, 1e-4, 0.1, 0.6}};
  check_sound<Z>(
      [](const Z& x) { return log(x) + pow(x, 1.5) + pow(x, -0.75) + pow(x - 2.5, 3); },
      entrywise([](double x) { return std::log(x) + std::pow(x, 1.5) + std::pow(x, -0.75) + std::pow(x - 2.5, 3); }),
      positive);
}

TEST_CASE("their bands hold on awkward intervals", "[transformers]") {
  constexpr double pi = std::numbers::pi;
  const std::vector<double> ends{-1e200, -1e9,   -800, -2 * pi,     -pi,     -2.2563763963607931, -pi / 2, -1e-9,
                                 0,      1e-300, 0.5,  0.5 + 1e-15, 0.50002, 1.4905711794854285,  pi / 2,  pi,
                                 5,      11,     1e6,  1e6 + 2,     1e200};
  const auto check = [](const Curve& curve, const std::function<double(double)>& function,
                        const std::vector<double>& between) {
    CAPTURE(curve.kind, curve.exponent);
    check_relaxation(detail::CurveRelaxation{curve}, function, between);
  };
  check({Curve::sin}, [](double x) { return std::sin(x); }, ends);
  check({Curve::cos}, [](double x) { return std::cos(x); }, ends);
  check({Curve::atan}, [](double x) { return std::atan(x); }, ends);
  check({Curve::softplus}, true_softplus, ends);
  check({Curve::mish}, true_mish, ends);
  check({Curve::elu}, true_elu, ends);
  const std::vector<double> positive{1e-60, 1e-9, 0.5, 1, 1 + 1e-15, 1 + 2e-5, 2, 1e9, 1e60};
  check({Curve::log}, [](double x) { return std::log(x); }, positive);
  for (const double p : {-2.5, -1e-3, 0.3, 1 + 1e-9, 2.5})
    check({Curve::power, p}, [=](double x) { return std::pow(x, p); }, positive);
  check({Curve::power, 0.3}, [](double x) { return std::pow(x, 0.3); }, {0, 1e-9, 2});
}

TEST_CASE("each lies between a chord and its parallel tangent, or is unbounded off its domain", "[transformers]") {
  constexpr double pi = std::numbers::pi, e = std::numbers::e;
  const ZInf arch = intervals({{0, pi}}), decade = intervals({{1, e}}), unit = intervals({{0, 1}}),
             both = intervals({{-1, 1}});
  check_bounds(sin(arch), 0, 0, 1, 2e-3);
  check_bounds(cos(arch - pi / 2), 0, 0, 1, 2e-3);
  check_bounds(sin(arch * 100.0), 0, -1, 1);
  check_bounds(atan(unit) - unit * (pi / 4), 0, 0, 0.0711146, 2e-4);  // at sqrt(4 / pi - 1)
  check_bounds(softplus(both) - both * 0.5, 0, std::log(2), std::log(1 + e) - 0.5, 2e-4);
  check_bounds(log(decade) - (decade - 1.0) / (e - 1), 0, 0, std::log(e - 1) - (e - 2) / (e - 1));
  check_bounds(pow(unit + 1e-9, 1.5) - unit, 0, -4.0 / 27, 0, 1e-8);
  check_bounds(elu(unit - 1.0) - (unit - 1.0) * (1 - 1 / e), 0, -0.0779415, 0, 2e-4);  // at log(1 - 1 / e)
  check_bounds(mish(unit + 40.0) - unit, 0, 40, 40);
  check_bounds(selu(unit), 0, 0, 1.0507009873554805);
  CHECK((is_unbounded(log(unit)) && is_unbounded(pow(both, 1.5)) && is_unbounded(pow(unit, -0.5))));
  check_refused([&] { return pow(unit, 0); }, "exponent");
}

}  // namespace deept::test::curve_tests
