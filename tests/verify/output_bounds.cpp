#include <deept/verify/output_bounds.hpp>
#include <deept/verify/verify.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test::range_tests {

using Exactly = MultiNormZonotope<Rigorous<Float64>, L2>;

enum class Last { none, sigmoid, clamp, softmax, length, log_of_clamp };

/// `|a| + b / 2` and `relu(a) - relu(b)`, and then a last step.
struct Kinked {
  using BackendType = Float64;
  Last last;
};

template <Zonotope Z>
Z propagate(const Kinked& network, Z x, const Schedule&) {
  const Z hidden = relu(linear(std::move(x), Tensor64({4, 2}, {1, 0, -1, 0, 0, 1, 0, -1})));
  Z y = linear(hidden, Tensor64({2, 4}, {1, 1, 0.5, -0.5, 1, 0, -1, 0}));
  if (network.last == Last::sigmoid) return sigmoid(y * 4.0) * 10.0 - 1.0;
  if (network.last == Last::clamp) return clamp(y, -0.25, 2);
  if (network.last == Last::softmax) return softmax(y * 3.0);
  if (network.last == Last::length) return sqrt(sum(square(y)));
  return network.last == Last::log_of_clamp ? log(clamp(y, 0.125, 1)) : y;
}

OutputBounds on_square(Last last) { return output_bounds(Kinked{last}, intervals<Exactly>({{-1, 1}, {-1, 1}})); }

/// Holds the `exact` range, and is within `room` of it.
void check_range(const OutputBounds& found, Index k, const detail::Interval& exact, double room) {
  CAPTURE(k, found.lower[k], found.upper[k], exact.low, exact.high);
  CHECK((exact.low - room <= found.lower[k] && found.lower[k] <= exact.low));
  CHECK((exact.high <= found.upper[k] && found.upper[k] <= exact.high + room));
}

TEMPLATE_LIST_TEST_CASE("a transformer's bounds keep to what it can give", "[transformers]", Zonotopes) {
  using Z = TestType;
  const Z x = intervals<Z>({{-3, 5}, {-40, 20}, {-1, 0.5}});
  const auto check = [](const Z& y, double least, double most) {
    const auto [lower, upper] = bounds(y);
    CHECK((to_matrix(lower).minCoeff() >= least && to_matrix(upper).maxCoeff() <= most));
    CHECK(to_matrix(upper).allFinite());
  };
  check(relu(x), 0, HUGE_VAL);
  check(slice(reshape(softmax(x), {3, 1}), 0, 1, 3), 0, 1);
  check(take(relu(x), {2, 0, 2, 1}, {2, 2}), 0, HUGE_VAL);
  check_bounds(take(x, {2, 0}, {2}), 1, -3, 5, 1e-5);
  check(clamp(x, -0.5, 0.25), -0.5, 0.25);
  check(sigmoid(x), 0, 1);
  check(tanh(x), -1, 1);
  check(sqrt(relu(x)), 0, HUGE_VAL);
  check(pow(abs(x), 1.5), 0, HUGE_VAL);
  CHECK(is_unbounded(relu(log(x))));
  CHECK(bounds(add_noise(relu(x), TensorOf<Z>::constant({1}, 1))).lower[0] <= -1);
}

TEST_CASE("backward passes tighten each output's range, and a last step maps it exactly", "[verify]") {
  const auto logistic = [](double x) { return 1 / (1 + std::exp(-x)); };
  check_range(on_square(Last::none), 0, {-0.5, 1.5}, 0.26);
  check_range(on_square(Last::none), 1, {-1, 1}, 0.02);
  check_range(on_square(Last::sigmoid), 1, {10 * logistic(-4) - 1, 10 * logistic(4) - 1}, 0.02);
  check_range(on_square(Last::clamp), 1, {-0.25, 1}, 0.02);
  CHECK(on_square(Last::clamp).lower[1] == -0.25);
  check_range(on_square(Last::log_of_clamp), 1, {std::log(0.125), 0}, 1e-9);
  // The scores differ by 3 (relu(-a) + relu(b) + b / 2), which runs from -1.5 to 7.5.
  check_range(on_square(Last::softmax), 0, {logistic(-1.5), logistic(7.5)}, 0.02);
  const OutputBounds length = on_square(Last::length);
  CHECK((length.lower[0] == 0 && std::isfinite(length.upper[0]) && length.rigorous));

  const Eigen::Vector2d origin(0, 0);
  const OutputRanges reached = attack_outputs(Kinked{Last::none}, origin, {NormKind::linf}, 1);
  check_close(reached.upper[0], 1.5, 0.02);
  check_close(reached.lower[1], -1, 0.02);
}

TEST_CASE("a known range proves a claim, and settles a tie in a property", "[verify]") {
  CHECK(certify(Kinked{Last::sigmoid}, intervals<Exactly>({{-90, 90}, {-90, 90}}), output(1) < 9.001).margin > 0);
  const auto below = [](double bound, bool strict) {
    const Inequality bad{.inputs = {}, .outputs = {{1, 1}}, .bound = bound, .strict = strict};
    return verify(Kinked{Last::clamp}, {2}, Property{2, 2, {{{-1, -1}, {1, 1}, {{bad}}}}}).answer;
  };
  CHECK(below(-0.25, true) == Answer::unsat);
  CHECK(below(-0.25, false) != Answer::unsat);
  CHECK(below(-0.24, true) == Answer::sat);
}

TEST_CASE("output bounds name an unbounded step, and say when time ran out", "[verify]") {
  const Eigen::Vector2d origin(0, 0);
  const OutputBounds huge = output_bounds(Kinked{Last::length}, origin, {}, 1e200);
  CHECK((huge.lower[0] == -HUGE_VAL && huge.upper[0] == HUGE_VAL && !huge.unbounded_at.empty()));
  Schedule stopped;
  stopped.interrupted = [] { return true; };
  const OutputBounds none = output_bounds(Kinked{Last::none}, origin, {}, 1, stopped);
  CHECK((none.timed_out && none.lower.empty()));
}

}  // namespace deept::test::range_tests
