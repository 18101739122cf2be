#pragma once

#include <deept/transformers/arithmetic.hpp>
#include <deept/transformers/mask.hpp>

namespace deept {

/// The mean of the tokens that `mask` shows: `(tokens, features)` becomes `(1, features)`. Exact.
/// Throws unless `x` has two axes, and the mask is empty or one row that shows some token.
template <Zonotope Z>
Z mean_pool(Z x, const Mask& mask = {}) {
  detail::require(x.shape().rank() == 2, "mean_pool: x needs two axes, but has shape ", x.shape());
  detail::check_mask("mean_pool", mask, 1, x.shape()[0]);
  const Index features = x.shape()[1];
  return reshape(mean(transpose(detail::shown_rows(std::move(x), mask, 0))), {1, features});
}

}  // namespace deept
