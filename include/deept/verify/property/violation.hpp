#pragma once

#include <algorithm>
#include <optional>

#include <deept/verify/property/equations.hpp>
#include <deept/verify/property/subject.hpp>

// From a point at which plain inference violates a property to a witness that a rigorous pass has confirmed.

namespace deept::detail::branching {

/// Whether `inequality` holds for all of these inputs and outputs, whatever its numbers stand for.
inline bool surely_holds(const Inequality& inequality, const IntervalList& x, const IntervalList& y) {
  Interval sum = Interval{-inequality.bound}.widened_by(inequality.error);
  for (const auto& term : inequality.inputs)
    sum = sum + (term.coefficient * x[term.entry]).widened_by(inequality.error);
  for (const auto& term : inequality.outputs)
    sum = sum + (term.coefficient * y[term.entry]).widened_by(inequality.error);
  return inequality.strict ? sum.high < 0 : sum.high <= 0;
}

/// The nearest point of `box` that `type` can hold, in each entry where there is one.
inline Eigen::VectorXd nearest_in_type(Eigen::VectorXd x, const Box& box, FloatType type) {
  const FloatFormat format(type);
  for (Index i = 0; i < x.size(); ++i) {
    const double least = format.above(box.lower[i]), most = format.below(box.upper[i]);
    if (least <= most) x[i] = std::clamp(format.nearest(x[i]), least, most);
  }
  return x;
}

/// Intervals at `x` that hold a point of the case's true box. They are single numbers, except for an input whose range
/// lies between two doubles, such as one that is fixed at 0.1.
inline IntervalList true_point_at(const Eigen::VectorXd& x, const PropertyCase& one) {
  IntervalList point;
  for (Index i = 0; i < x.size(); ++i) {
    const bool between = !one.inner_lower.empty() && one.inner_lower[i] > one.inner_upper[i];
    point.push_back(between ? Interval{one.inner_upper[i], one.inner_lower[i]} : Interval{x[i]});
  }
  return point;
}

/// The witness at `x`, if `clause` provably holds there. Intervals are quicker and settle ties, whereas a zonotope
/// stays narrow through a deep network.
template <Backend B>
std::optional<Witness> confirmed_at(const Subject<B>& subject, const PropertyCase& one, const Clause& clause,
                                    const Eigen::VectorXd& x) {
  constexpr Index many_gates = 4096;
  const Eigen::VectorXd y = outputs_of(subject, x);
  const IntervalList point = true_point_at(x, one);
  if (!y.allFinite() || !subject.inputs.allows_values(point) || shortfall(clause, x, y) > 0) return std::nullopt;
  const auto holds_for = [&](const IntervalList& outputs) {
    return std::ranges::all_of(clause, [&](const Inequality& each) { return surely_holds(each, point, outputs); });
  };
  // What an interval leaves open at a jump, a zonotope does too, with a symbol for each entry.
  const bool jumps = subject.as_circuit && subject.as_circuit->has_jumps() && subject.as_circuit->size() > many_gates;
  if (!(subject.on_intervals && holds_for(subject.on_intervals(point))) &&
      (jumps || !holds_for(enclosed_outputs(subject, point))))
    return std::nullopt;
  return Witness{{x.begin(), x.end()}, {y.begin(), y.end()}};
}

/// A witness at or next to `x`, which lies in `witness_box(one)`. Other programs replay it in the model's input type,
/// so that is tried first.
template <Backend B>
std::optional<Witness> witness_near(const Subject<B>& subject, const PropertyCase& one, const Clause& clause,
                                    const Eigen::VectorXd& x) {
  const Eigen::VectorXd typed = nearest_in_type(x, witness_box(one), subject.input_type);
  auto found = confirmed_at(subject, one, clause, typed);
  return found || subject.takes_only_its_type || typed == x ? found : confirmed_at(subject, one, clause, x);
}

/// A point next to which `clause` provably holds, found from `x`. That takes equations, a continuous network, and the
/// real numbers.
template <Backend B>
std::optional<Witness> witness_of_equations(const Subject<B>& subject, const PropertyCase& one, const Clause& clause,
                                            const Eigen::VectorXd& x) {
  const Equations equations(clause);
  if (!equations.are_worth_solving() || !subject.as_circuit || subject.as_circuit->has_jumps() ||
      subject.covers_runtime_rounding || subject.takes_only_its_type ||
      !subject.inputs.allows_values(true_point_at(x, one)))
    return std::nullopt;
  std::vector<bool> is_fixed = subject.inputs.has_choices(x.size());
  const Box box = witness_box(one);
  for (Index i = 0; i < x.size(); ++i) is_fixed[i] = is_fixed[i] || !box.is_free(i);
  const auto around = [&](const Eigen::VectorXd& root) {
    Box narrow{root, root};
    const IntervalList point = true_point_at(root, one);
    for (Index i = 0; i < x.size(); ++i)
      std::tie(narrow.lower[i], narrow.upper[i]) = std::pair(point[i].low, point[i].high);
    return narrow;
  };
  const auto root = equations.solved(*subject.as_circuit, box, x, is_fixed, around);
  if (!root) return std::nullopt;
  const Eigen::VectorXd y = outputs_of(subject, *root);
  return y.allFinite() ? std::optional(Witness{{root->begin(), root->end()}, {y.begin(), y.end()}}) : std::nullopt;
}

}  // namespace deept::detail::branching
