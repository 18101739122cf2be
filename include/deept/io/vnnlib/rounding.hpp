#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <deept/verify/property.hpp>

// What a file's numbers stand for. Where it declares a float type, a checker may take each as it is written or round it
// to that type, and an answer must hold either way.

namespace deept::detail::vnnlib {

/// A double, and the exact number less that.
using ExactEnd = std::pair<double, double>;

/// Appends one input's range to the box of a case.
inline void add_range(PropertyCase& box, ExactEnd lower, ExactEnd upper, std::optional<FloatType> type) {
  double outer_lower = lower.first, outer_upper = upper.first;
  double inner_lower = lower.second > 0 ? std::nextafter(lower.first, infinity<double>) : lower.first;
  double inner_upper = upper.second < 0 ? std::nextafter(upper.first, -infinity<double>) : upper.first;
  if (type) {
    const FloatFormat format(*type);
    outer_lower = std::clamp(format.nearest(outer_lower), -format.largest, format.largest);
    outer_upper = std::clamp(format.nearest(outer_upper), -format.largest, format.largest);
    inner_lower = format.above(inner_lower);
    inner_upper = format.below(inner_upper);
    if (inner_lower > inner_upper) std::tie(inner_lower, inner_upper) = std::pair(outer_lower, outer_upper);
    if (lower.first > format.largest || upper.first < -format.largest)
      std::tie(outer_lower, outer_upper) = std::pair(1, 0);
  } else if (lower > upper && outer_lower == outer_upper) {
    outer_lower = std::nextafter(outer_lower, infinity<double>);  // rounding must not hide that it is empty
  }
  box.lower.push_back(outer_lower);
  box.upper.push_back(outer_upper);
  box.inner_lower.push_back(inner_lower);
  box.inner_upper.push_back(inner_upper);
}

/// Makes room for working `inequality` out in `type`. Comparing a variable with another, or with a number that the type
/// holds, rounds nothing.
inline void allow_for_type(Inequality& inequality, FloatType type) {
  const FloatFormat format(type);
  double error = 0;
  Index terms = 0;
  const auto count = [&](double number) {
    if (number == 0) return;
    ++terms;
    error = std::max(error, std::min(std::abs(format.nearest(number) / number - 1), 1.0));
  };
  bool has_factors = false;
  for (const auto* side : {&inequality.inputs, &inequality.outputs}) {
    for (const LinearTerm& term : *side) {
      count(term.coefficient);
      has_factors = has_factors || std::abs(term.coefficient) != 1;
    }
  }
  count(inequality.bound);
  inequality.error += (1 + 0x1p-20) * error + (has_factors || terms > 2 ? format.growth(terms + 1) : 0);
}

}  // namespace deept::detail::vnnlib
