#include <deept/transformers/round_to.hpp>

#include "support/soundness.hpp"

namespace deept::test {

template <class Narrow>
double through_type(double x) {
  return static_cast<float>(Narrow(static_cast<float>(x)));
}

TEST_CASE("each format rounds as Eigen's and the compiler's types do", "[transformers]") {
  const detail::FloatFormat half(FloatType::float16), brain(FloatType::bfloat16), single(FloatType::float32);
  std::mt19937 random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    // With 13 bits, many lie half-way between two numbers.
    const double x = std::ldexp(static_cast<double>(random() % 16'384) - 8192, static_cast<int>(random() % 60) - 45);
    CAPTURE(x);
    REQUIRE(half.nearest(x) == through_type<Eigen::half>(x));
    REQUIRE(brain.nearest(x) == through_type<Eigen::bfloat16>(x));
    REQUIRE(single.nearest(x * 1e-35) == static_cast<float>(x * 1e-35));
    REQUIRE((half.below(x) <= x && x <= half.above(x)));
  }
}

TEMPLATE_LIST_TEST_CASE("round_to is sound", "[transformers]", Zonotopes) {
  const detail::FloatFormat format(FloatType::bfloat16);
  check_sound<TestType>(
      [](const auto& x) { return round_to(x, FloatType::bfloat16); },
      [&](const Matrix& x) -> Matrix { return x.unaryExpr([&](double e) { return format.nearest(e); }); },
      {.widths = {1e-4, 0.1, 3}});
}

TEST_CASE("round_to adds half a step of its type, and is unbounded where that overflows", "[transformers]") {
  const ZInf x = intervals({{1000, 1024}, {-1e-9, 1e-9}, {0, 65'520}}), y = round_to(x, FloatType::float16);
  check_bounds(y - x, 0, -0.5, 0.5, 1e-3);
  check_bounds(y - x, 1, -0x1p-25, 0x1p-25, 1e-10);
  CHECK(is_unbounded(y, 2));
  check_bounds(round_to(ZInf::point(Tensor64({1}, {1000.3})), FloatType::float16), 0, 1000.5, 1000.5, 0);
}

}  // namespace deept::test
