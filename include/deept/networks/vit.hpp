#pragma once

#include <vector>

#include <deept/graph/trace.hpp>
#include <deept/networks/encoder_layer.hpp>
#include <deept/networks/pixels.hpp>
#include <deept/transformers/patches.hpp>

namespace deept {

/// Hugging Face's `ViTForImageClassification`: a pre-norm encoder over square patches, whose first token is classified.
template <Backend B>
struct Vit {
  using BackendType = B;

  PixelNormalisation<B> pixels;  ///< channels x height x width
  Index patch_size = 0;
  Linear<B> patch_projection;     ///< from channels x patch_size x patch_size
  Tensor<B> class_token;          ///< 1 x features
  Tensor<B> position_embeddings;  ///< tokens x features
  std::vector<EncoderLayer<B>> layers;
  LayerNorm<B> final_norm;
  Linear<B> classifier;
};

/// From raw pixels to logits of shape `(1, classes)`.
template <Zonotope Z>
Z propagate(const Vit<BackendOf<Z>>& model, Z x, const Schedule& schedule = {}) {
  const Options& options = schedule.defaults;
  const auto network = [&](Z h) {
    h = linear(patches(normalise(std::move(h), model.pixels), model.patch_size), model.patch_projection);
    h = concatenate({Z::point(model.class_token), h}, 0) + model.position_embeddings;
    for (const auto& layer : model.layers) {
      h = h + self_attention(layer_norm(h, layer.attention_norm, options), layer.attention, options);
      h = h + feed_forward(layer_norm(h, layer.feed_forward_norm, options), layer, options);
      schedule.report(h);
    }
    return linear(layer_norm(row(h, 0), model.final_norm, options), model.classifier);
  };
  return run_traced(network, std::move(x), schedule);
}

}  // namespace deept
