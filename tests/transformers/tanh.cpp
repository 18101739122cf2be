#include <deept/transformers/tanh.hpp>

#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("tanh is sound", "[transformers]", Zonotopes) {
  check_sound_with_options<TestType>([](const auto& x, const Options& o) { return tanh(x, o); },
                                     [](const Matrix& x) -> Matrix { return x.array().tanh(); });
}

TEST_CASE("the band of tanh holds on awkward intervals", "[transformers]") {
  const std::vector<double> ends{-1e200, -30,         -2,         -0.3, -1e-9, 0,  1e-300,
                                 0.5,    0.5 + 1e-15, 0.5 + 1e-5, 1,    3,     30, 1e200};
  check_relaxation(TanhRelaxation{}, [](double x) { return std::tanh(x); }, ends);
  check_relaxation(ChordTanhRelaxation{}, [](double x) { return std::tanh(x); }, ends);
}

TEST_CASE("the tight tanh lies between its chord and the parallel tangent", "[transformers]") {
  const ZInf x = intervals({{0, 1}});
  const double slope = std::tanh(1), height = std::sqrt(1 - slope);
  check_bounds(tanh(x) - slope * x, 0, 0, height - slope * std::atanh(height));
}

TEST_CASE("the paper's tanh has the smaller end slope, and the exact range", "[transformers]") {
  const ZInf x = intervals({{-0.5, 1}}), y = tanh(x, {.method = Method::fast});
  const double slope = 0.41997434161402614;  // sech(1)^2
  check_bounds(y, 0, -0.46211715726000974, 0.7615941559557649);
  check_bounds(y - slope * x, 0, -0.46211715726000974 + slope / 2, 0.7615941559557649 - slope);
}

TEST_CASE("bounds along one direction still hold entries that move apart", "[transformers]") {
  const ZInf x = recorded(intervals({{-1, 1}, {0, 1}, {2, 3}}));
  const auto known = detail::intervals_along<Float64>(detail::principal_row(form_of(x)));
  const auto centres = known.centres.to_host(), radii = known.radii.to_host();
  const auto [lower, upper] = bounds(x);
  for (Index e = 0; e < 3; ++e) CHECK((centres[e] - radii[e] <= lower[e] && upper[e] <= centres[e] + radii[e]));
}

}  // namespace deept::test
