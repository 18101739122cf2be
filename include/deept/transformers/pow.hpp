#pragma once

#include <cmath>

#include <deept/transformers/common/curves.hpp>
#include <deept/transformers/product.hpp>
#include <deept/transformers/square.hpp>

namespace deept {

/// `x` to a fixed power. Unless that is a whole number, an entry that can be negative becomes unbounded, and so does
/// one that can be 0 under a negative power. Throws unless `exponent` is finite, and not 0.
template <Zonotope Z>
Z pow(Z x, double exponent, const Options& options = {}) {
  detail::require(std::isfinite(exponent) && exponent != 0, "pow: exponent must be finite and not 0, but is ",
                  exponent);
  if (exponent != std::floor(exponent)) return detail::curved(std::move(x), {detail::op::Curve::power, exponent});
  if (exponent < 0) return pow(reciprocal(std::move(x)), -exponent, options);
  if (exponent == 1) return x;
  const Z even = square(pow(x, std::floor(exponent / 2), options));
  return std::fmod(exponent, 2) == 0 ? even : product(even, std::move(x), options);
}

}  // namespace deept
