#pragma once

#include <deept/transformers/common/curves.hpp>

namespace deept {

/// `log(1 + exp(x))`. Adds one symbol an entry.
template <Zonotope Z>
Z softplus(Z x) {
  return detail::curved(std::move(x), {detail::op::Curve::softplus});
}

/// `x tanh(softplus(x))`. Adds one symbol an entry.
template <Zonotope Z>
Z mish(Z x) {
  return detail::curved(std::move(x), {detail::op::Curve::mish});
}

}  // namespace deept
