#pragma once

#include <deept/transformers/reshape.hpp>

namespace deept {

/// Cuts `(channels, height, width)` into a row for each square of `size` pixels a side, in reading order.
template <Zonotope Z>
Z patches(Z image, Index size) {
  const Shape shape = image.shape();
  detail::require(shape.rank() == 3 && size > 0 && shape[1] % size == 0 && shape[2] % size == 0, "patches: shape ",
                  shape, " does not divide into squares of size ", size);
  const Index down = shape[1] / size, across = shape[2] / size;
  const Z grid = reshape(std::move(image), {shape[0], down, size, across, size});
  return reshape(transpose(grid, {1, 3, 0, 2, 4}), {down * across, shape[0] * size * size});
}

}  // namespace deept
