#pragma once

#include <deept/transformers/sigmoid.hpp>

namespace deept {
namespace detail {

struct SiluCurve {
  /// The second derivative is a positive multiple of `2 - x tanh(x / 2)`.
  static constexpr double bend = 2.3993572805154677;

  static DEEPT_HD Tangent at(double x) {
    const Tangent gate = SigmoidCurve::at(x);
    return {x, x * gate.value, gate.value + x * gate.slope};
  }
};

}  // namespace detail

/// Within about 1% of the narrowest band of any slope.
using SiluRelaxation = detail::SmoothRelaxation<detail::SiluCurve>;

/// `x sigmoid(x)`, also called swish. Adds one symbol an entry.
template <Zonotope Z>
Z silu(Z x) {
  if (detail::is_traced(x)) return detail::traced_step(detail::op::Activate{Activation::silu}, x);
  return elementwise(std::move(x), SiluRelaxation{}, "silu");
}

}  // namespace deept
