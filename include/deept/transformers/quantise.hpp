#pragma once

#include <deept/transformers/extremes.hpp>
#include <deept/transformers/staircases.hpp>

namespace deept {

/// `x` as it comes back from whole numbers between `least` and `most`: ONNX's `QuantizeLinear` and then
/// `DequantizeLinear`, or PyTorch's fake quantisation. Throws unless `scale` is positive.
template <Zonotope Z>
Z quantise(Z x, double scale, int zero_point = 0, int least = -128, int most = 127) {
  detail::require(scale > 0, "quantise: scale must be positive, but is ", scale);
  const double offset = zero_point;
  return clamp(round(std::move(x) / scale), least - offset, most - offset) * scale;
}

}  // namespace deept
