#pragma once

#include <cmath>

#include <deept/transformers/elementwise.hpp>

namespace deept {

/// The chord's slope `1 / (a + b)`, for `a` and `b` the roots of the ends. The tangent touches at `((a + b) / 2)^2`.
struct SqrtRelaxation {
  template <class T>
  DEEPT_HD Relaxation<T> operator()(T lower, T upper) const {
    if (lower < 0) return detail::no_relaxation<T>();
    if (upper == 0) return {0, 0, 0};
    const T a = std::sqrt(lower), b = std::sqrt(upper), middle = a / 2 + b / 2;
    if (a == b) return {1 / (a + b), a / 2, 0};
    return Band<T>(1 / (a + b)).through(lower, a).through(middle * middle, middle).through(upper, b).relaxation();
  }
};

/// Adds one symbol an entry. An entry that can be negative becomes unbounded.
template <Zonotope Z>
Z sqrt(Z x) {
  const auto step = detail::op::Function::sqrt;
  if (detail::is_traced(x)) return detail::traced_step(step, x);
  return detail::limited(elementwise(std::move(x), SqrtRelaxation{}, "sqrt"), detail::range_of(step));
}

}  // namespace deept
