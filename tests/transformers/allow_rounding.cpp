#include <deept/transformers/allow_rounding.hpp>

#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("allow_rounding is sound", "[transformers]", Zonotopes) {
  check_sound<TestType>([](const auto& x) { return allow_rounding(x, 10); }, [](const Matrix& x) { return x; },
                        {.widths = {0, 0.6}});
}

TEST_CASE("allow_rounding leaves room for 32 roundings of its size, in rigorous arithmetic alone", "[transformers]") {
  const Tensor64 zero({1}, {0});
  check_bounds(allow_rounding(MultiNormZonotope<Rigorous<Float64>, L2>::point(zero), 0x1p53), 0, -32, 32, 1e-3);
  check_bounds(allow_rounding(Z2::point(zero), 0x1p53), 0, 0, 0, 0);
  check_refused([&] { allow_rounding(Z2::point(zero), -1); }, "size");
}

}  // namespace deept::test
