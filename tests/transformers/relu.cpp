#include <deept/transformers/relu.hpp>

#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("relu is sound", "[transformers]", Zonotopes) {
  check_sound<TestType>([](const auto& x) { return relu(x); },
                        [](const Matrix& x) -> Matrix { return x.array().max(0); });
}

TEST_CASE("the band of relu holds on awkward intervals", "[transformers]") {
  check_relaxation(ReluRelaxation{}, [](double x) { return std::max(x, 0.0); },
                   {-1e200, -3, -1e-300, 0, 1e-300, 1e-9, 2, 1e200});
}

TEST_CASE("relu is exact on one side of 0, and has the band of least area across it", "[transformers]") {
  const ZInf x = intervals({{-2, -1}, {1, 2}, {-1, 3}}), y = relu(x);
  check_bounds(y, 0, 0, 0);
  check_bounds(y - x, 1, 0, 0);
  check_bounds(y - 0.75 * x, 2, 0, 0.75);
  CHECK(symbol_count(y) == symbol_count(x) + 1);
}

TEST_CASE("errors from two branches do not cancel", "[transformers]") {
  const auto absolute = [](const ZInf& x) { return relu(x) + relu(-x); };
  check_bounds(absolute(intervals({{-1, 1}})) - absolute(intervals({{-1, 1}})), 0, -1, 1);
}

TEST_CASE("on a branch, the backward rule of relu holds at any multiplier", "[transformers]") {
  // x = 0.25 + e for e in [-1, 1], and the result is measured from 0.5.
  const detail::ReluRule rule(Eigen::VectorXd::Constant(1, 0.625), {{0, 0.25, 0.5, 0.5, 0, 1, {}}}, nullptr);
  const Eigen::VectorXd weight = Eigen::VectorXd::Constant(1, GENERATE(-1.0, 1.0));
  const double side = GENERATE(-1.0, 1.0);
  detail::BackwardState state(nullptr);
  const auto pull = [&] {
    detail::Sweep<Float64> sweep({&state});
    const auto pulled = rule.pull(detail::to_buffer<Float64>(weight), sweep);
    sweep.finish();
    return pulled.to_host()[0];
  };
  pull();
  state.choices.at(&rule).sides[0] = side;
  state.choices.at(&rule).knobs.setConstant(0.5);
  state.constant = 0;
  const double pulled = pull();
  for (const double x : {0.0, side * 0.75})
    CHECK(weight[0] * (std::max(x, 0.0) - 0.5) >= pulled * (x - 0.25) + state.constant);
}

}  // namespace deept::test
