#pragma once

#include <vector>

#include <deept/graph/trace.hpp>
#include <deept/networks/decoder_head.hpp>
#include <deept/networks/encoder_layer.hpp>
#include <deept/transformers/embedding.hpp>

namespace deept {

/// Hugging Face's GPT-2: pre-norm layers under a causal mask, with learnt positions.
template <Backend B>
struct Gpt2 {
  using BackendType = B;

  Tensor<B> word_embeddings;      ///< vocabulary x features
  Tensor<B> position_embeddings;  ///< positions x features
  std::vector<EncoderLayer<B>> layers;
  DecoderHead<B> head;
};

/// The `tokens x features` input of `propagate`. Throws if there are too many tokens or an id is not in the table.
template <Backend B>
Tensor<B> embed(const Gpt2<B>& model, const std::vector<Index>& ids) {
  model.head.refuse_padding(ids);
  return embedding(model.word_embeddings, ids, model.position_embeddings, model.position_embeddings, 0);
}

/// From embeddings to logits of shape `(1, classes)`.
template <Zonotope Z>
Z propagate(const Gpt2<BackendOf<Z>>& model, Z x, const Schedule& schedule = {}) {
  const Options& options = schedule.defaults;
  const auto network = [&](Z h) {
    const Mask mask = causal_mask(h.shape().rows());
    for (const auto& layer : model.layers) {
      h = h + self_attention(layer_norm(h, layer.attention_norm, options), layer.attention, options, mask);
      h = h + feed_forward(layer_norm(h, layer.feed_forward_norm, options), layer, options);
      schedule.report(h);
    }
    return classify(h, model.head, options);
  };
  return run_traced(network, std::move(x), schedule);
}

}  // namespace deept
