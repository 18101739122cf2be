#pragma once

#include <deept/transformers/arithmetic.hpp>
#include <deept/transformers/leaky_relu.hpp>
#include <deept/transformers/pooling.hpp>

// Each adds one symbol for each comparison that can go either way, which a backward pass tunes as it does any ReLU.

namespace deept {

template <Zonotope Z>
Z abs(Z x) {
  return detail::limited(leaky_relu(std::move(x), -1), detail::not_negative);
}

/// The larger of each pair of entries, with NumPy's broadcasting. A huge loser does not blur the result.
template <Zonotope Z>
Z max(Z a, Z b) {
  detail::match_shapes("max", a, b);
  const Shape shape = a.shape(), column{shape.size(), 1};
  return reshape(max_pool(concatenate({reshape(std::move(a), column), reshape(std::move(b), column)}, 1), {{2}}),
                 shape);
}

/// The smaller of each pair of entries, as for `max`.
template <Zonotope Z>
Z min(Z a, Z b) {
  return -max(-std::move(a), -std::move(b));
}

/// Each entry, but no less than `least`.
template <Zonotope Z>
Z max(Z x, double least) {
  const TensorOf<Z> limit = TensorOf<Z>::constant({1}, least);
  return detail::limited(max(std::move(x), Z::point(limit)), {least, detail::infinity<double>});
}

/// Each entry, but no more than `most`.
template <Zonotope Z>
Z min(Z x, double most) {
  return detail::limited(-max(-std::move(x), -most), {-detail::infinity<double>, most});
}

/// Throws unless the limits are finite and in order.
template <Zonotope Z>
Z clamp(Z x, double least, double most) {
  detail::require(least <= most, "clamp: least ", least, " must not be above most ", most);
  return detail::limited(min(max(std::move(x), least), most), {least, most});
}

}  // namespace deept
