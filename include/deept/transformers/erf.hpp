#pragma once

#include <cmath>
#include <numbers>

#include <deept/transformers/chord_relaxation.hpp>
#include <deept/transformers/elementwise.hpp>

namespace deept {
namespace detail {

struct ErfCurve {
  static constexpr double bend = 0;

  static DEEPT_HD Tangent at(double x) { return {x, std::erf(x), 2 * std::numbers::inv_sqrtpi * std::exp(-x * x)}; }
};

}  // namespace detail

/// The narrowest band with the chord's slope.
using ErfRelaxation = detail::ChordRelaxation<detail::ErfCurve>;

/// The error function. Adds one symbol an entry.
template <Zonotope Z>
Z erf(Z x) {
  return elementwise(std::move(x), ErfRelaxation{}, "erf");
}

}  // namespace deept
