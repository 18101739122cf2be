#pragma once

#include <cmath>

#include <deept/transformers/relu.hpp>

namespace deept {
namespace detail {

/// `relu(x) + slope (x - relu(x))`, in which nothing cancels but zeros. That loses nothing, and a backward pass can
/// still tune and split the ReLU.
template <Backend B>
AffineForm<B> leaky_relu(AffineForm<B> x, double slope) {
  require(std::isfinite(slope), "leaky_relu: slope must be finite, but is ", slope);
  AffineForm<B> above = relu(x);
  AffineForm<B> below = add(std::move(x), scale(above, -1.0));
  return add(std::move(above), scale(std::move(below), slope));
}

}  // namespace detail

/// `x` where it is positive, and `slope x` elsewhere. Adds one symbol for each entry that can take both signs.
/// Throws unless `slope` is finite.
template <Zonotope Z>
Z leaky_relu(Z x, double slope = 0.01) {
  return Z(detail::leaky_relu(form_of(std::move(x)), slope));
}

}  // namespace deept
