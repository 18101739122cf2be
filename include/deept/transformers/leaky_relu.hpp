#pragma once

#include <cmath>

#include <deept/transformers/arithmetic.hpp>
#include <deept/transformers/relu.hpp>

namespace deept {

/// `x` where it is positive, and `slope x` elsewhere. Adds one symbol for each entry that can take both signs.
/// Throws unless `slope` is finite.
template <Zonotope Z>
Z leaky_relu(Z x, double slope = 0.01) {
  detail::require(std::isfinite(slope), "leaky_relu: slope must be finite, but is ", slope);
  // Nothing cancels here but zeros, and a backward pass can still tune and split the ReLU.
  Z above = relu(x);
  Z below = std::move(x) - above;
  return std::move(above) + std::move(below) * slope;
}

}  // namespace deept
