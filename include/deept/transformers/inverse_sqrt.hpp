#pragma once

#include <cmath>

#include <deept/transformers/elementwise.hpp>

namespace deept {

/// The chord's slope `-1 / (a b (a + b))`, for `a` and `b` the roots of the ends. The tangent touches where
/// `x^(3/2) = a b (a + b) / 2`.
struct InverseSqrtRelaxation {
  template <class T>
  DEEPT_HD Relaxation<T> operator()(T lower, T upper) const {
    if (lower <= 0) return detail::no_relaxation<T>();
    const T a = std::sqrt(lower), b = std::sqrt(upper), slope = -1 / (a * b * (a + b));
    if (a == b) return {slope, 1 / a - slope * lower, 0};
    const T root = std::cbrt(a * b * (a + b) / 2);
    return Band<T>(slope).through(lower, 1 / a).through(root * root, 1 / root).through(upper, 1 / b).relaxation();
  }
};

/// `1 / sqrt(x)` in one step, which is tighter than two. Adds one symbol an entry. An entry that can be zero or less
/// becomes unbounded.
template <Zonotope Z>
Z inverse_sqrt(Z x) {
  const auto step = detail::op::Function::inverse_sqrt;
  if (detail::is_traced(x)) return detail::traced_step(step, x);
  return detail::limited(elementwise(std::move(x), InverseSqrtRelaxation{}, "inverse_sqrt"), detail::range_of(step));
}

}  // namespace deept
