#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <functional>
#include <iterator>
#include <vector>

#include <deept/backend/host/order.hpp>
#include <deept/backend/rounding/interval.hpp>
#include <deept/verify/property.hpp>

// A claim, for outputs of a known shape.

namespace deept::detail {

namespace tuning {
inline constexpr double most_subsets = 128;  ///< of the parts that may fail together
}  // namespace tuning

/// Some outputs with their coefficients, and a number that lies somewhere in `constant`.
struct LinearSum {
  std::vector<LinearTerm> terms = {};
  Interval constant = {};

  /// In plain arithmetic.
  double at(const Eigen::VectorXd& outputs) const {
    double total = constant.low / 2 + constant.high / 2;
    for (const LinearTerm& term : terms) total += term.coefficient * outputs[term.entry];
    return total;
  }
};

/// Holds if all but `spare` of its parts do. One without parts holds if its sum is positive.
struct Formula {
  LinearSum sum = {};
  std::vector<Formula> parts = {};
  Index spare = 0;

  bool is_sum() const { return parts.empty(); }
  bool needs_all() const { return !is_sum() && spare == 0; }

  static Formula all_of(std::vector<Formula> parts) { return {{}, std::move(parts), 0}; }
  static Formula any_of(std::vector<Formula> parts) {
    const Index all_but_one = std::ssize(parts) - 1;
    return {{}, std::move(parts), all_but_one};
  }

  /// How far it is from failing, given the value of each sum, which it asks for in order. NaN counts as the least.
  double margin(const std::function<double(const LinearSum&)>& value_of) const {
    if (is_sum()) return std::fmax(value_of(sum), -infinity<double>);
    std::vector<double> margins;
    for (const Formula& part : parts) margins.push_back(part.margin(value_of));
    std::ranges::nth_element(margins, margins.begin() + spare);
    return margins[spare];
  }

  double margin_at(const Eigen::VectorXd& outputs) const {
    return margin([&](const LinearSum& each) { return each.at(outputs); });
  }

  /// In order.
  void list_sums(std::vector<LinearSum>& sums) const {
    if (is_sum()) sums.push_back(sum);
    for (const Formula& part : parts) part.list_sums(sums);
  }
};

/// That no `count` of `parts` fail together, said with `and` and `or`. Where that would take too many subsets, only
/// the first parts may fail at all.
inline Formula no_subset_fails(const std::vector<Formula>& parts, Index count) {
  Index doubtful = count;
  for (double subsets = 1; doubtful < std::ssize(parts); ++doubtful) {
    subsets *= static_cast<double>(doubtful + 1) / static_cast<double>(doubtful + 1 - count);
    if (subsets > tuning::most_subsets) break;
  }
  std::vector<Formula> all;
  std::vector<char> chosen(doubtful);
  std::fill_n(chosen.begin(), count, 1);
  do {
    std::vector<Formula> subset;
    for (Index k = 0; k < doubtful; ++k) {
      if (chosen[k] != 0) subset.push_back(parts[k]);
    }
    all.push_back(Formula::any_of(std::move(subset)));
  } while (std::prev_permutation(chosen.begin(), chosen.end()));
  all.insert(all.end(), parts.begin() + doubtful, parts.end());
  return Formula::all_of(std::move(all));
}

/// Formulas of `and` and `or` alone that together imply `formula`. What is nearest to failing at `outputs` may fail.
inline std::vector<Formula> conditions_for(Formula formula, const Eigen::VectorXd& outputs) {
  const Index count = std::ssize(formula.parts);
  std::vector<Formula> all;
  if (formula.needs_all()) {
    for (Formula& part : formula.parts)
      std::ranges::move(conditions_for(std::move(part), outputs), std::back_inserter(all));
  } else if (formula.spare < count - 1) {
    for (const Index k : ascending_order(count, [&](Index i) { return formula.parts[i].margin_at(outputs); }))
      all.push_back(std::move(formula.parts[k]));
    return conditions_for(no_subset_fails(all, formula.spare + 1), outputs);
  } else {
    for (Formula& part : formula.parts) {
      std::vector<Formula> its = conditions_for(std::move(part), outputs);
      part = its.size() == 1 ? std::move(its[0]) : Formula::all_of(std::move(its));
    }
    all.push_back(std::move(formula));
  }
  return all;
}

/// A way for one of those conditions to fail: under each `and`, by the part that is nearest to it at `outputs`.
inline Clause way_to_fail(const Formula& condition, const Eigen::VectorXd& outputs) {
  if (condition.is_sum())
    return {{.inputs = {}, .outputs = condition.sum.terms, .bound = -condition.sum.constant.high, .strict = true}};
  if (condition.needs_all()) {
    const auto margin = [&](const Formula& part) { return part.margin_at(outputs); };
    return way_to_fail(*std::ranges::min_element(condition.parts, {}, margin), outputs);
  }
  Clause all;
  for (const Formula& part : condition.parts) std::ranges::move(way_to_fail(part, outputs), std::back_inserter(all));
  return all;
}

}  // namespace deept::detail
