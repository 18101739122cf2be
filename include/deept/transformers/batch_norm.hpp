#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include <deept/transformers/convolution.hpp>

namespace deept {

/// The weights and running statistics of batch normalisation, with one number for each channel.
template <Backend B>
struct BatchNorm {
  Tensor<B> weight;
  Tensor<B> bias;
  Tensor<B> mean;
  Tensor<B> variance;
  double epsilon = 1e-5;
};

/// `(x - mean) weight / sqrt(variance + epsilon) + bias`, as in inference, with the channels along `axis`. Exact.
/// Throws if a size does not match, a variance with `epsilon` is not positive, or a gain under- or overflows.
template <Zonotope Z>
Z batch_norm(Z x, const BatchNorm<BackendOf<Z>>& norm, Index axis = 0) {
  const Shape shape = x.shape();
  const auto spread = [&](const TensorOf<Z>& values) { return detail::along_axis("batch_norm", values, shape, axis); };
  const auto weight = spread(norm.weight).values(), variance = spread(norm.variance).values();
  std::vector<double> gains;
  for (std::size_t c = 0; c < weight.size(); ++c) {
    detail::require(variance[c] + norm.epsilon > 0, "batch_norm: variance ", variance[c], " plus epsilon ",
                    norm.epsilon, " is not positive");
    gains.push_back(weight[c] / std::sqrt(variance[c] + norm.epsilon));
    detail::require(weight[c] == 0 || std::isnormal(gains.back()), "batch_norm: weight ", weight[c],
                    " over the root of variance ", variance[c], " is out of range");
  }
  // Folding the mean into the bias could cancel digits that rigorous arithmetic would have to account for.
  return (std::move(x) - spread(norm.mean)) * spread(TensorOf<Z>({shape[axis]}, gains)) + spread(norm.bias);
}

}  // namespace deept
