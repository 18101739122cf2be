#pragma once

#include <cmath>

#include <deept/transformers/common/smooth_relaxation.hpp>
#include <deept/transformers/elementwise.hpp>

namespace deept {
namespace detail {

struct SigmoidCurve {
  static constexpr double bend = 0;

  /// Written so that neither tail overflows or loses its digits.
  static DEEPT_HD Tangent at(double x) {
    const double ratio = std::exp(-std::abs(x)), larger = 1 / (1 + ratio), smaller = ratio * larger;
    return {x, x < 0 ? smaller : larger, smaller * larger};
  }
};

}  // namespace detail

/// Within about 1% of the narrowest band of any slope.
using SigmoidRelaxation = detail::SmoothRelaxation<detail::SigmoidCurve>;

/// `1 / (1 + exp(-x))`. Adds one symbol an entry.
template <Zonotope Z>
Z sigmoid(Z x) {
  const auto step = detail::op::Activate{Activation::sigmoid};
  if (detail::is_traced(x)) return detail::traced_step(step, x);
  return detail::limited(elementwise(std::move(x), SigmoidRelaxation{}, "sigmoid"), detail::range_of(step));
}

}  // namespace deept
