#pragma once

#include <deept/transformers/arithmetic.hpp>
#include <deept/transformers/common/curves.hpp>
#include <deept/transformers/relu.hpp>

namespace deept {

/// `x` where it is positive, and `alpha (exp(x) - 1)` elsewhere. Adds one symbol an entry, and unless `alpha` is 1
/// another for each that can take both signs. Throws unless `alpha` is finite.
template <Zonotope Z>
Z elu(Z x, double alpha = 1) {
  if (alpha == 1) return detail::curved(std::move(x), {detail::op::Curve::elu});
  // For a positive x the bracket is 0, so nothing else cancels.
  const Z above = relu(x);
  return above + (detail::curved(std::move(x), {detail::op::Curve::elu}) - above) * alpha;
}

/// PyTorch's `SELU`.
template <Zonotope Z>
Z selu(Z x) {
  constexpr double alpha = 1.6732632423543772, scale = 1.0507009873554805;
  return elu(std::move(x), alpha) * scale;
}

}  // namespace deept
