#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <deept/transformers/pooling.hpp>
#include <deept/verify/claims/formula.hpp>

// A claim as a few more layers of the network: sums, then maxima for `or` and minima for `and`, in turn. A maximum is a
// ReLU, so a backward pass finds the best mean of an `or`'s parts, and the search can branch on them.

namespace deept::detail {

/// The `sums` of the entries of `y`, each with this `end` of its constant.
template <Backend B>
Ranged<B> sums_of(const Ranged<B>& y, const std::vector<LinearSum>& sums, double Interval::* end) {
  const Index count = std::ssize(sums);
  const auto slot = [&](std::size_t k) {
    Ids entries(count, -1);
    Eigen::VectorXd coefficients = Eigen::VectorXd::Ones(count);
    for (Index i = 0; i < count; ++i) {
      if (k >= sums[i].terms.size()) continue;
      entries[i] = static_cast<std::int32_t>(sums[i].terms[k].entry);
      coefficients[i] = sums[i].terms[k].coefficient;
    }
    AffineForm<B> picked = gather(y.form, entries, {count});
    return coefficients.isOnes(0) ? picked : scale(std::move(picked), to_buffer<B>(coefficients));
  };
  std::size_t most_terms = 0;
  Eigen::VectorXd constants(count);
  for (Index i = 0; i < count; ++i) {
    most_terms = std::max(most_terms, sums[i].terms.size());
    constants[i] = sums[i].constant.*end;
  }
  AffineForm<B> total = slot(0);
  for (std::size_t k = 1; k < most_terms; ++k) total = add(std::move(total), slot(k));
  if (!constants.isZero(0)) total = shifted(std::move(total), to_buffer<B>(constants));
  if (y.known.empty()) return {std::move(total)};
  return {std::move(total), KnownRanges::of_each(count, [&](Index i) {
            Interval range{constants[i]};
            for (const LinearTerm& term : sums[i].terms)
              range = sum_of_ranges(range, scaled_range(term.coefficient, y.known[term.entry], weight_error));
            return range;
          })};
}

/// The largest entry in each run of `x`, by a knock-out. The runs have these `lengths`.
template <Backend B>
AffineForm<B> largest_in_runs(AffineForm<B> x, std::vector<Index> lengths) {
  while (std::ranges::max(lengths) > 1) {
    Ids first, second;
    std::int32_t start = 0;
    for (Index& length : lengths) {
      const auto end = static_cast<std::int32_t>(start + length);
      for (; start < end; start = std::min(start + 2, end)) {
        first.push_back(start);
        second.push_back(std::min(start + 1, end - 1));
      }
      length = (length + 1) / 2;
    }
    x = larger_entries(x, first, second, {std::ssize(first)});
  }
  return x;
}

/// From a network's outputs to margins. The formula holds wherever they are all positive.
class MarginPlan {
 public:
  /// `typical` outputs tell which parts are nearest to failing.
  MarginPlan(Formula formula, const Eigen::VectorXd& typical) {
    const std::vector<Formula> conditions = conditions_for(std::move(formula), typical);
    Index top = 0;
    for (const Formula& condition : conditions) top = std::max(top, level_of(condition));
    runs_.resize(top);
    for (const Formula& condition : conditions) place(condition, top);
  }

  /// Whether the margins are the `sums` themselves.
  bool has_only_sums() const { return runs_.empty(); }
  const std::vector<LinearSum>& sums() const { return sums_; }

  template <Backend B>
  Ranged<B> operator()(const Ranged<B>& outputs) const {
    Ranged<B> x = sums_of(outputs, sums_, &Interval::low);
    for (Index level = 1; level <= std::ssize(runs_); ++level) {
      const std::vector<Index>& lengths = runs_[level - 1];
      const Eigen::VectorXd lower = lower_ends(x);
      std::vector<Interval> known;
      Index start = 0;
      for (const Index length : lengths) {
        const auto run = lower.segment(std::exchange(start, start + length), length);
        known.push_back({is_or(level) ? run.maxCoeff() : run.minCoeff(), no_limits.high});
      }
      x = {is_or(level) ? largest_in_runs(std::move(x.form), lengths)
                        : scale(largest_in_runs(scale(std::move(x.form), -1.0), lengths), -1.0),
           KnownRanges(std::move(known))};
    }
    return x;
  }

 private:
  static bool is_or(Index level) { return level % 2 == 1; }

  /// Sums are at level 0.
  static Index level_of(const Formula& formula) {
    if (formula.is_sum()) return 0;
    Index level = 0;
    for (const Formula& part : formula.parts) level = std::max(level, level_of(part) + 1);
    return is_or(level) == formula.needs_all() ? level + 1 : level;
  }

  /// Makes `formula` the next entry of `level`. Above its own level, it is a run of one.
  void place(const Formula& formula, Index level) {
    if (level == 0) return sums_.push_back(formula.sum);
    const bool is_own = level_of(formula) == level;
    runs_[level - 1].push_back(is_own ? std::ssize(formula.parts) : 1);
    if (!is_own) return place(formula, level - 1);
    for (const Formula& part : formula.parts) place(part, level - 1);
  }

  std::vector<LinearSum> sums_;
  std::vector<std::vector<Index>> runs_;  // for each level from 1, how many entries below make each of its own
};

/// A lower bound on how far `formula` is from holding, anywhere in `outputs`. If it is positive, it fails throughout.
template <Backend B>
double least_violation(const Formula& formula, const Ranged<B>& outputs) {
  std::vector<LinearSum> sums;
  formula.list_sums(sums);
  const Eigen::VectorXd upper = -lower_ends(scale(sums_of(outputs, sums, &Interval::high).form, -1.0));
  Index next = 0;
  return -formula.margin([&](const LinearSum&) { return upper[next++]; });
}

}  // namespace deept::detail
