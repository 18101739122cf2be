#pragma once

#include <utility>

#include <deept/transformers/tracing/tape.hpp>

// The values that an operation can give, whatever its operand.

namespace deept::detail {

inline constexpr Interval unit_range{0, 1}, wave_range{-1, 1};

inline Interval range_of(const op::Activate& activation) {
  if (activation.mismatch > 0) return no_limits;
  if (activation.kind == Activation::relu) return not_negative;
  if (activation.kind == Activation::sigmoid) return unit_range;
  return activation.kind == Activation::tanh ? wave_range : no_limits;
}

inline Interval range_of(op::Function function) {
  if (function == op::Function::reciprocal) return no_limits;
  return function == op::Function::erf ? wave_range : not_negative;
}

inline Interval range_of(const op::Curve& curve) {
  using Curve = op::Curve;
  if (curve.kind == Curve::sin || curve.kind == Curve::cos || curve.kind == Curve::sign) return wave_range;
  if (curve.kind == Curve::softplus || curve.kind == Curve::power) return not_negative;
  if (curve.kind == Curve::elu) return {-1, infinity<double>};
  return curve.kind == Curve::step ? unit_range : no_limits;
}

inline Interval range_of(op::Softmax) { return unit_range; }
inline Interval range_of(op::LogSoftmax) { return {-infinity<double>, 0}; }

/// `x`, whose true values are known to lie in `range`.
template <Zonotope Z>
Z limited(Z x, const Interval& range) {
  if (is_traced(x)) return traced_step(op::Limited{range}, x);
  return Z(Ranged<BackendOf<Z>>{form_of(std::move(x)), range});
}

}  // namespace deept::detail
