// The tests of docs/new-transformer.md.

#include "../../examples/softsign.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("softsign is sound", "[transformers]", Zonotopes) {
  check_sound<TestType>([](const auto& x) { return softsign(x); },
                        [](const Matrix& x) -> Matrix { return x.array() / (1 + x.array().abs()); });
}

TEST_CASE("the band of softsign holds on awkward intervals", "[transformers]") {
  const auto exact = [](double x) { return x / (1 + std::abs(x)); };
  check_relaxation(Softsign{}, exact, {-1e100, -3, -1e-9, 0, 1, 1 + 1e-15, 2, 1e100});
}

TEST_CASE("softsign lies between its chord and the parallel tangent", "[transformers]") {
  const ZInf x = intervals({{0, 1}});
  check_bounds(softsign(x) - 0.5 * x, 0, 0, 1.5 - std::sqrt(2));
}

}  // namespace deept::test
