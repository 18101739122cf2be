#pragma once

#include <cmath>
#include <numbers>

#include <deept/transformers/common/smooth_relaxation.hpp>
#include <deept/transformers/elementwise.hpp>

namespace deept {
namespace detail {

struct ErfCurve {
  static constexpr double bend = 0;

  static DEEPT_HD Tangent at(double x) { return {x, std::erf(x), 2 * std::numbers::inv_sqrtpi * std::exp(-x * x)}; }
};

}  // namespace detail

/// Within about 1% of the narrowest band of any slope.
using ErfRelaxation = detail::SmoothRelaxation<detail::ErfCurve>;

/// The error function. Adds one symbol an entry.
template <Zonotope Z>
Z erf(Z x) {
  const auto step = detail::op::Function::erf;
  if (detail::is_traced(x)) return detail::traced_step(step, x);
  return detail::limited(elementwise(std::move(x), ErfRelaxation{}, "erf"), detail::range_of(step));
}

}  // namespace deept
