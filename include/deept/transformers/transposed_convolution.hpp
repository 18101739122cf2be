#pragma once

#include <deept/transformers/common/spreading.hpp>
#include <deept/transformers/convolution.hpp>

namespace deept {

/// `torch.nn.ConvTranspose1d`, `2d` or `3d`. The weight is `channels x (outputs / groups) x window.size`, and the
/// window's pads cut the result: for `output_padding`, take it off the pads after each axis, which may go negative.
/// Exact. Throws if the shapes do not match.
template <Zonotope Z>
Z transposed_convolution(Z x, const Convolution<BackendOf<Z>>& layer) {
  const Shape& weight = layer.weight.shape();
  const Shape reversed = detail::reversed_filter_shape(weight, layer.groups);
  const Window window{.size = layer.window.size, .dilations = layer.window.dilations};
  detail::check_convolution(x.shape(), reversed, window, layer.groups);
  for (Index axis = 1; axis < x.shape().rank(); ++axis)
    x = detail::picked_along(x, axis, detail::spread_picks(layer.window, axis - 1, x.shape()[axis]));
  const auto filters =
      detail::gather(detail::point_form(layer.weight), detail::reversed_filter_ids(weight, layer.groups), reversed);
  return convolution(std::move(x), {{reversed, filters.centre}, layer.bias, window, layer.groups});
}

}  // namespace deept
