#pragma once

#include <vector>

#include <deept/networks/encoder_layer.hpp>
#include <deept/networks/pixels.hpp>
#include <deept/networks/schedule.hpp>
#include <deept/transformers/reduce_symbols.hpp>

namespace deept {

/// Hugging Face's `ViTForImageClassification`: a pre-norm encoder over square patches, whose first token is classified.
template <Backend B>
struct Vit {
  using BackendType = B;

  PixelNormalisation<B> pixels;  ///< channels x height x width
  Index patch_size;
  Linear<B> patch_projection;     ///< from channels x patch_size x patch_size
  Tensor<B> class_token;          ///< 1 x features
  Tensor<B> position_embeddings;  ///< tokens x features
  std::vector<EncoderLayer<B>> layers;
  LayerNorm<B> final_norm;
  Linear<B> classifier;
};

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

/// From raw pixels to logits of shape `(1, classes)`.
template <Zonotope Z>
Z propagate(const Vit<BackendOf<Z>>& model, Z x, const Schedule& schedule = {}) {
  const Index depth = std::ssize(model.layers);
  x = linear(patches(normalise(std::move(x), model.pixels), model.patch_size), model.patch_projection);
  x = concatenate({Z::point(model.class_token), x}, 0) + model.position_embeddings;
  for (Index i = 0; i < depth; ++i) {
    const auto& layer = model.layers[i];
    const Options& options = schedule.at(i, depth);
    x = reduce_symbols(std::move(x), options);
    const Z tokens = layer_norm(x, layer.attention_norm, options);
    schedule.watch(tokens, "the first norm of layer ", i + 1);
    const bool last = i + 1 == depth;  // nothing reads the last layer's other tokens
    x = attention(last ? row(tokens, 0) : tokens, tokens, layer.attention, options) + (last ? row(x, 0) : x);
    schedule.watch(x, "the attention of layer ", i + 1);
    x = detail::reduce_if_wide(std::move(x), options);
    Z normalised = layer_norm(x, layer.feed_forward_norm, options);
    schedule.watch(normalised, "the second norm of layer ", i + 1);
    x = detail::add_feed_forward(std::move(x), std::move(normalised), layer, options);
    schedule.watch(x, "the feed-forward block of layer ", i + 1);
    schedule.report(x);
  }
  return linear(layer_norm(row(x, 0), model.final_norm, schedule.defaults), model.classifier);
}

}  // namespace deept
