#pragma once

#include <cmath>

#include <deept/transformers/elementwise.hpp>

namespace deept {

/// The band of least area among those that keep the sign (DeepT, 4.6). A tangent at `t` stays positive up to `2 t`, so
/// `t` is the *larger* of the chord's point and just over `upper / 2`; the paper prints "min", which is unsound.
struct ReciprocalRelaxation {
  template <class T>
  DEEPT_HD Relaxation<T> operator()(T lower, T upper) const {
    if (lower <= 0 && upper >= 0) return detail::no_relaxation<T>();
    const T near = std::fmin(std::abs(lower), std::abs(upper)), far = std::fmax(std::abs(lower), std::abs(upper));
    const T chord = near == far ? near : std::sqrt(near) * std::sqrt(far);
    const T t = std::copysign(std::fmax(chord, far / 2 + T(0.01) * std::fmin(far, T(1))), lower);
    return Band<T>(-1 / t / t).through(lower, 1 / lower).through(t, 1 / t).through(upper, 1 / upper).relaxation();
  }
};

/// `1 / x`. Adds one symbol an entry. An entry that can be zero becomes unbounded.
template <Zonotope Z>
Z reciprocal(Z x) {
  if (detail::is_traced(x)) return detail::traced_step(detail::op::Function::reciprocal, x);
  return elementwise(std::move(x), ReciprocalRelaxation{}, "reciprocal");
}

}  // namespace deept
