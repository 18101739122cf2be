#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <deept/backend/rounding/interval.hpp>
#include <deept/domain/storage/affine_form.hpp>

// A zonotope is symmetric, so it overshoots: that of a ReLU reaches below 0. Known ranges say what it cannot. An
// infinite end of one only means that there is no limit on that side. They say nothing of an entry whose zonotope is
// unbounded, since that may be undefined.

namespace deept::detail {

inline constexpr Interval no_limits{-infinity<double>, infinity<double>};
inline constexpr Interval not_negative{0, infinity<double>};

/// The part of `x` within `limits`, or the nearest point of those if rounding has left none.
inline Interval within(const Interval& x, const Interval& limits) {
  return {std::min(std::max(x.low, limits.low), limits.high), std::max(std::min(x.high, limits.high), limits.low)};
}

inline Interval sum_of_ranges(const Interval& a, const Interval& b) {
  return {(Interval{a.low} + Interval{b.low}).low, (Interval{a.high} + Interval{b.high}).high};
}

/// `factor` may be off by `error`, as a share of its size.
inline Interval scaled_range(double factor, const Interval& x, double error = 0) {
  if (factor == 0) return {};
  const auto end = [&](double value) { return (factor * Interval{value}).widened_by(error); };
  return {end(factor > 0 ? x.low : x.high).low, end(factor > 0 ? x.high : x.low).high};
}

/// A range for each entry of a value.
class KnownRanges {
 public:
  KnownRanges() = default;
  /// The same for every entry.
  KnownRanges(const Interval& all) : each_{all} {}
  explicit KnownRanges(std::vector<Interval> each) : each_(std::move(each)) {}

  template <class F>
  static KnownRanges of_each(Index size, F range_of_entry) {
    std::vector<Interval> each(size);
    for (Index e = 0; e < size; ++e) each[e] = range_of_entry(e);
    return KnownRanges(std::move(each));
  }

  bool empty() const { return each_.empty(); }
  Interval operator[](Index entry) const { return empty() ? no_limits : each_[each_.size() > 1 ? entry : 0]; }

  /// One range for all entries.
  Interval hull() const {
    Interval all = (*this)[0];
    for (const Interval& one : each_) all = all.joined(one);
    return all;
  }

  /// Entry `e` is entry `source[e]`, or 0 for -1.
  KnownRanges gathered(const Ids& source) const {
    if (each_.size() <= 1 && std::ranges::count(source, -1) == 0) return *this;
    return of_each(std::ssize(source), [&](Index e) { return source[e] < 0 ? Interval{} : (*this)[source[e]]; });
  }

 private:
  std::vector<Interval> each_;
};

/// A zonotope, and what else is known of its true values.
template <Backend B>
struct Ranged {
  AffineForm<B> form;
  KnownRanges known = {};
};

}  // namespace deept::detail
