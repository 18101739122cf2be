#pragma once

#include <vector>

#include <deept/transformers/arithmetic.hpp>
#include <deept/transformers/common/resampling.hpp>

namespace deept {

/// The modes of `torch.nn.functional.interpolate`.
enum class Interpolation {
  nearest,  ///< index `floor(i from / to)`, in exact arithmetic
  linear,   ///< along each axis, so bilinear for an image
  linear_align_corners,
};

/// `x` stretched or shrunk to `shape`. Exact. Throws unless that has as many axes.
template <Zonotope Z>
Z resize(Z x, const Shape& shape, Interpolation interpolation = Interpolation::nearest) {
  using detail::Resampling;
  detail::require(shape.rank() == x.shape().rank(), "resize: shape ", x.shape(), " cannot become ", shape);
  for (Index axis = 0; axis < shape.rank(); ++axis) {
    const Index from = x.shape()[axis], to = shape[axis];
    if (from == to) continue;
    if (interpolation == Interpolation::nearest) {
      std::vector<Index> picks;
      for (Index i = 0; i < to; ++i) picks.push_back(i * from / to);
      x = detail::picked_along(x, axis, picks);
      continue;
    }
    const auto resampling = interpolation == Interpolation::linear ? Resampling::of_centres : Resampling::of_corners;
    const detail::LinearTaps taps(resampling(static_cast<double>(from), static_cast<double>(to)), from, to);
    const Shape along = Shape(std::vector<Index>(shape.rank(), 1)).with(axis, to);
    const auto term = [&](int k) {
      return detail::picked_along(x, axis, taps.picks[k]) * TensorOf<Z>(along, taps.weights[k]);
    };
    x = term(0) + term(1);
  }
  return x;
}

}  // namespace deept
