#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <vector>

#include <deept/verify/circuit/assembler.hpp>
#include <deept/verify/property/excess.hpp>

namespace deept::detail::branching {

namespace tuning {
inline constexpr int implication_rounds = 20;
inline constexpr int projection_rounds = 30;
inline constexpr int grid_bits = 20;  ///< sums of a few numbers with so many are exact in float32
inline constexpr std::size_t most_constraints = 1024;
}  // namespace tuning

inline bool is_multiple(const Inequality& a, const Inequality& b, double factor) {
  const auto matches = [&](const LinearTerm& x, const LinearTerm& y) {
    return x.entry == y.entry && x.coefficient == factor * y.coefficient;
  };
  return a.bound == factor * b.bound && a.error == b.error && std::ranges::equal(a.inputs, b.inputs, matches) &&
         std::ranges::equal(a.outputs, b.outputs, matches);
}

/// The inequalities on inputs alone that every clause of all these cases has.
inline Clause shared_constraints(std::span<const PropertyCase> cases) {
  std::optional<Clause> shared;
  for (const PropertyCase& one : cases) {
    for (const Clause& clause : one.bad) {
      if (!shared)
        shared = Clause(clause.begin(),
                        clause.begin() + static_cast<Index>(std::min(clause.size(), tuning::most_constraints)));
      std::erase_if(*shared, [&](const Inequality& each) {
        return !each.outputs.empty() ||
               std::ranges::none_of(clause, [&](const Inequality& other) { return is_multiple(each, other, 1); });
      });
    }
  }
  return shared.value_or(Clause());
}

inline bool is_bounded(const PropertyCase& one) {
  return written_box(one).lower.allFinite() && written_box(one).upper.allFinite();
}

/// Gives infinite ends of the box the bounds that follow from its constraints, one constraint at a time.
inline void add_implied_ends(PropertyCase& one) {
  const Clause constraints = shared_constraints({&one, 1});
  for (int round = 0; round < tuning::implication_rounds && !is_bounded(one); ++round) {
    for (const Inequality& each : constraints) {
      const auto least_of = [&](const LinearTerm& term) {
        return term.coefficient * (term.coefficient > 0 ? one.lower : one.upper)[term.entry];
      };
      double room = each.bound, size = std::abs(room);
      Index unknown = 0;
      for (const LinearTerm& term : each.inputs) {
        const double least = term.coefficient == 0 ? 0 : least_of(term);
        unknown += std::isfinite(least) ? 0 : 1;
        if (std::isfinite(least)) std::tie(room, size) = std::pair(room - least, size + std::abs(least));
      }
      for (const LinearTerm& term : each.inputs) {
        const bool is_upper = term.coefficient > 0, is_known = std::isfinite(least_of(term));
        double& end = (is_upper ? one.upper : one.lower)[term.entry];
        if (std::isfinite(end) || term.coefficient == 0 || unknown > (is_known ? 0 : 1)) continue;
        const double pad = 4 * (reading_error + each.error + sum_error(std::ssize(each.inputs))) * size;
        if (!(each.error < 0.25 && std::isfinite(room + pad))) continue;
        end = (room + (is_known ? least_of(term) : 0) + pad) / term.coefficient;
        if (!one.inner_lower.empty()) (is_upper ? one.inner_upper : one.inner_lower)[term.entry] = end;
      }
    }
  }
}

/// `one`, with each infinite end at `reach` from the other end, or from 0.
inline PropertyCase within_reach(PropertyCase one, double reach) {
  for (std::size_t i = 0; i < one.lower.size(); ++i) {
    const double low = std::min(one.upper[i], 0.0) - reach, high = std::max(one.lower[i], 0.0) + reach;
    for (auto* ends : {&one.lower, &one.upper, &one.inner_lower, &one.inner_upper}) {
      if (!ends->empty() && std::isinf((*ends)[i])) (*ends)[i] = (*ends)[i] < 0 ? low : high;
    }
  }
  return one;
}

/// What a property asks of its inputs beyond their boxes: values to choose from, and equalities.
class InputSet {
 public:
  InputSet() = default;

  explicit InputSet(const Property& property) : choices_(property.choices) {
    for (auto& [input, values] : choices_) std::ranges::sort(values);
    const Clause constraints = shared_constraints(property.cases);
    std::vector<bool> is_used(property.inputs);
    for (auto each = constraints.begin(); each != constraints.end(); ++each) {
      if (std::none_of(each + 1, constraints.end(),
                       [&](const Inequality& other) { return is_multiple(*each, other, -1); }))
        continue;
      std::optional<LinearTerm> pivot;
      for (const LinearTerm& term : each->inputs) {
        const bool is_free = !is_used[term.entry] && !choices_.contains(term.entry) && term.coefficient != 0 &&
                             std::ranges::count(each->inputs, term.entry, &LinearTerm::entry) == 1;
        if (is_free && (!pivot || std::abs(term.coefficient) == 1)) pivot = term;
      }
      if (!pivot || each->error > 0x1p-10) continue;
      for (const LinearTerm& term : each->inputs) is_used[term.entry] = true;
      ties_.push_back({*pivot, *each});
    }
  }

  Index tied_inputs() const { return std::ssize(ties_); }

  /// Each of `count` inputs, in terms of those that no equality fixes.
  circuit::Expressions expressions(Index count) const {
    circuit::Expressions inputs;
    for (circuit::Variable v = 0; v < count; ++v) inputs.push_back(circuit::Expression::of(v));
    for (const auto& [pivot, equality] : ties_) {
      const double error = 4 * (reading_error + equality.error);
      circuit::ExpressionSum sum;
      sum.add(equality.bound / pivot.coefficient, {{}, 1}, error);
      for (const LinearTerm& term : equality.inputs) {
        if (term.entry != pivot.entry) sum.add(-term.coefficient / pivot.coefficient, inputs[term.entry], error);
      }
      inputs[pivot.entry] = sum.result();
    }
    return inputs;
  }

  /// Shrinks `box` to the values that its inputs may take. Returns false if one has none.
  bool shrink(Box& box) const {
    for (const auto& [i, values] : choices_) {
      const auto first = std::ranges::lower_bound(values, box.lower[i]),
                 end = std::ranges::upper_bound(values, box.upper[i]);
      if (first >= end) return false;
      std::tie(box.lower[i], box.upper[i]) = std::pair(*first, end[-1]);
    }
    return true;
  }

  /// For each of `count` inputs, whether it takes only some values.
  std::vector<bool> has_choices(Index count) const {
    std::vector<bool> marks(count);
    for (const auto& each : choices_) marks[each.first] = true;
    return marks;
  }

  bool allows_values(const std::vector<Interval>& x) const {
    return std::ranges::all_of(choices_, [&](const auto& each) {
      return x[each.first].low == x[each.first].high && std::ranges::binary_search(each.second, x[each.first].low);
    });
  }

  /// A point of `box` near `x` that is in the set, if that is easy to find.
  Eigen::VectorXd nearest(Eigen::VectorXd x, const Box& box) const {
    x = box.nearest(x);
    for (int round = 0; round < tuning::projection_rounds && !ties_.empty(); ++round) {
      for (const Tie& tie : ties_) project(x, tie.equality, box);
    }
    for (const Tie& tie : ties_) snap_to_grid(x, tie.equality, box);
    for (const auto& [i, values] : choices_) {
      if (!values.empty())
        x[i] = std::ranges::min(values, {}, [at = x[i]](double value) { return std::abs(value - at); });
    }
    for (const auto& [pivot, equality] : ties_) x[pivot.entry] -= excess(equality, x, {}) / pivot.coefficient;
    return box.nearest(x);
  }

 private:
  /// An equality, and the term that it is solved for. No earlier one names that input.
  struct Tie {
    LinearTerm pivot;
    Inequality equality;
  };

  /// Moves the entries that still have room.
  static void project(Eigen::VectorXd& x, const Inequality& equality, const Box& box) {
    const double over = excess(equality, x, {});
    double square = 0;
    for (const auto& [i, coefficient] : equality.inputs)
      square += (over * coefficient > 0 ? x[i] > box.lower[i] : x[i] < box.upper[i]) ? coefficient * coefficient : 0;
    for (const auto& [i, coefficient] : equality.inputs) {
      if (square > 0) x[i] = std::clamp(x[i] - over * coefficient / square, box.lower[i], box.upper[i]);
    }
  }

  /// An equality holds exactly only where its sum is not rounded.
  static void snap_to_grid(Eigen::VectorXd& x, const Inequality& equality, const Box& box) {
    double largest = underflow_error;
    for (const LinearTerm& term : equality.inputs) largest = std::max(largest, box.magnitude(term.entry));
    const double grain = std::ldexp(1, std::ilogb(largest) - tuning::grid_bits);
    for (const LinearTerm& term : equality.inputs) {
      const Index i = term.entry;
      const double least = std::ceil(box.lower[i] / grain), most = std::floor(box.upper[i] / grain);
      if (least <= most) x[i] = grain * std::clamp(std::round(x[i] / grain), least, most);
    }
  }

  std::map<Index, std::vector<double>> choices_;
  std::vector<Tie> ties_;
};

}  // namespace deept::detail::branching
