#pragma once

#include <cmath>

#include <deept/transformers/relu.hpp>

namespace deept {
namespace detail {

/// `slope x + (1 - slope) relu(x)`. That loses nothing, and a backward pass can still tune and split the ReLU.
template <Backend B>
AffineForm<B> leaky_relu(AffineForm<B> x, double slope) {
  require(std::isfinite(slope), "leaky_relu: slope must be finite, but is ", slope);
  AffineForm<B> bent = scale(relu(x), 1 - slope);
  return add(std::move(bent), scale(std::move(x), slope));
}

}  // namespace detail

/// `x` where it is positive, and `slope x` elsewhere. Adds one symbol for each entry that can take both signs.
/// Throws unless `slope` is finite.
template <Zonotope Z>
Z leaky_relu(Z x, double slope = 0.01) {
  return Z(detail::leaky_relu(form_of(std::move(x)), slope));
}

}  // namespace deept
