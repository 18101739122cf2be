#include <deept/verify/radius_search.hpp>

#include "support/zonotopes.hpp"

namespace deept::test {

TEST_CASE("the search finds the root from below, to a thousandth", "[verify]") {
  const double root = GENERATE(3e-7, 0.0743, 0.1, 2.5, 4000.0);
  const std::vector<std::pair<std::function<double(double)>, int>> curves{
      {[](double t) { return 1 - t; }, 16},
      {[](double t) { return std::tanh(3 * (1 - t * std::exp(8 * (std::pow(t, 4) - 1)))); }, 24},
      {[](double t) { return t < 1 ? 1 : std::nan(""); }, 26},
      {[](double t) { return t < 1 ? 5 - 1e-3 * t : -HUGE_VAL; }, 26}};
  for (const auto& [curve, most_passes] : curves) {
    const CertifiedRadius found = search_radius([&, &f = curve](double radius) { return f(radius / root); });
    CAPTURE(root, most_passes, found.radius);
    CHECK((root / 1.001 <= found.radius && found.radius < root));
    CHECK(found.margin == curve(found.radius / root));
    CHECK(found.passes <= most_passes);
  }
}

TEST_CASE("a margin that is small and flat does not end the search", "[verify]") {
  const CertifiedRadius found = search_radius([](double r) { return std::max(1 - 100 * r, 5e-4 - 1e-6 * r); });
  CHECK((499 < found.radius && found.radius < 500 && found.passes < 60));
}

TEST_CASE("the search ends where there is no root", "[verify]") {
  CHECK(search_radius([](double) { return 1.0; }).radius == 1e6);
  CHECK(search_radius([](double radius) { return radius == 0 ? 1.0 : -1.0; }).radius == 0);
  CHECK(search_radius([](double) { return 0.0; }).passes == 0);
  CHECK(search_radius([](double) { return 1.0; }, {.seconds = 0}).timed_out);
  check_refused([] { search_radius([](double) { return 1.0; }, {.start = 0}); }, "start 0");
}

}  // namespace deept::test
