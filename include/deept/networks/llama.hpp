#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <deept/graph/trace.hpp>
#include <deept/networks/decoder_head.hpp>
#include <deept/transformers/attention.hpp>
#include <deept/transformers/embedding.hpp>
#include <deept/transformers/rotary.hpp>
#include <deept/transformers/silu.hpp>

namespace deept {

/// One layer of a `Llama`. Each norm comes before its block.
template <Backend B>
struct LlamaLayer {
  LayerNorm<B> attention_norm;
  Attention<B> attention;  ///< its `heads` are the queries'
  Index groups = 0;        ///< the heads of its keys and values
  LayerNorm<B> feed_forward_norm;
  Linear<B> gate;
  Linear<B> up;
  Linear<B> down;
};

/// Hugging Face's Llama, Mistral or Qwen2: pre-norm layers under a causal mask, with rotary positions, grouped queries
/// and gated feed-forward blocks.
template <Backend B>
struct Llama {
  using BackendType = B;

  Tensor<B> word_embeddings;        ///< vocabulary x features
  std::vector<double> frequencies;  ///< for `rotary`
  std::vector<LlamaLayer<B>> layers;
  DecoderHead<B> head;
  /// The length of a sliding window, if the model has one. It hides nothing of a sentence that `embed` takes.
  Index most_tokens = std::numeric_limits<Index>::max();
};

/// The `tokens x features` input of `propagate`. Throws if there are too many tokens or an id is not in the table.
template <Backend B>
Tensor<B> embed(const Llama<B>& model, const std::vector<Index>& ids) {
  model.head.refuse_padding(ids);
  const Index rows = std::clamp<Index>(std::ssize(ids), 1, model.most_tokens);
  const auto no_positions = Tensor<B>::constant({rows, model.word_embeddings.shape().columns()}, 0);
  return embedding(model.word_embeddings, ids, no_positions, no_positions, 0);
}

/// Causal attention with rotary positions and grouped queries. The norm and the residual sum are left to the caller.
template <Zonotope Z>
Z self_attention(const Z& x, const LlamaLayer<BackendOf<Z>>& layer, const std::vector<double>& frequencies,
                 const Options& options = {}) {
  const auto& [query, key, value, output, heads] = layer.attention;
  const double head_size = 2 * static_cast<double>(frequencies.size());
  Z q = rotary(linear(x, query) * (1 / std::sqrt(head_size)), frequencies);
  Z k = repeat_heads(rotary(linear(x, key), frequencies), layer.groups, heads);
  Z v = repeat_heads(linear(x, value), layer.groups, heads);
  return linear(attend(std::move(q), std::move(k), std::move(v), heads, options, causal_mask(x.shape().rows())),
                output);
}

/// `down(silu(gate(x)) * up(x))`. The norm and the residual sum are left to the caller.
template <Zonotope Z>
Z feed_forward(const Z& x, const LlamaLayer<BackendOf<Z>>& layer, const Options& options = {}) {
  Z gate = silu(linear(x, layer.gate));
  return linear(product(std::move(gate), linear(x, layer.up), options), layer.down);
}

/// From embeddings to logits of shape `(1, classes)`.
template <Zonotope Z>
Z propagate(const Llama<BackendOf<Z>>& model, Z x, const Schedule& schedule = {}) {
  const Options& options = schedule.defaults;
  const auto network = [&](Z h) {
    for (const auto& layer : model.layers) {
      h = h + self_attention(layer_norm(h, layer.attention_norm, options), layer, model.frequencies, options);
      h = h + feed_forward(layer_norm(h, layer.feed_forward_norm, options), layer, options);
      schedule.report(h);
    }
    return classify(h, model.head, options);
  };
  return run_traced(network, std::move(x), schedule);
}

}  // namespace deept
