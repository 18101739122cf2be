#pragma once

#include <cmath>

#include <deept/transformers/elementwise.hpp>

namespace deept {
namespace detail {

/// The band around exp that touches it from below at `t`.
template <class T>
DEEPT_HD Relaxation<T> exp_band(T lower, T upper, T t) {
  const T slope = std::exp(t);
  return Band<T>(slope).through(lower, std::exp(lower)).through(t, slope).through(upper, std::exp(upper)).relaxation();
}

/// Where exp is as steep as its chord. Written so that neither a tiny nor a huge width loses it.
template <class T>
DEEPT_HD T exp_chord_point(T lower, T upper) {
  const T width = upper - lower;
  return width > 0 ? upper + std::log(-std::expm1(-width) / width) : lower;
}

}  // namespace detail

/// The band of least area among those that stay positive (DeepT, 4.5): a tangent at `t` does if `t < lower + 1`.
struct ExpRelaxation {
  template <class T>
  DEEPT_HD Relaxation<T> operator()(T lower, T upper) const {
    return detail::exp_band(lower, upper, std::fmin(detail::exp_chord_point(lower, upper), lower + T(0.99)));
  }
};

/// Adds one symbol an entry. An entry that overflows becomes unbounded.
template <Zonotope Z>
Z exp(Z x) {
  const auto step = detail::op::Function::exp;
  if (detail::is_traced(x)) return detail::traced_step(step, x);
  return detail::limited(elementwise(std::move(x), ExpRelaxation{}, "exp"), detail::range_of(step));
}

}  // namespace deept
