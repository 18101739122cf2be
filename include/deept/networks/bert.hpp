#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <deept/graph/trace.hpp>
#include <deept/networks/encoder_layer.hpp>
#include <deept/transformers/allow_rounding.hpp>
#include <deept/transformers/embedding.hpp>

namespace deept {

/// Hugging Face's BERT, DistilBERT or RoBERTa: a post-norm encoder, of which one token is classified. A head for
/// sequences has a pooler, one for tokens has none, and one for masked words has a pooler and a norm.
template <Backend B>
struct Bert {
  using BackendType = B;

  Tensor<B> word_embeddings;      ///< vocabulary x features
  Tensor<B> position_embeddings;  ///< positions x features, with the first token type's embedding added
  LayerNorm<B> embedding_norm;
  std::vector<EncoderLayer<B>> layers;
  Linear<B> pooler;
  Linear<B> classifier;
  Activation pooler_activation = Activation::tanh;
  /// For the second sentence of a pair, with the second token type's embedding added. Empty if the model takes no
  /// pairs.
  std::optional<Tensor<B>> pair_position_embeddings = std::nullopt;
  bool has_pooler = true;
  std::optional<LayerNorm<B>> pooler_norm = std::nullopt;
  Index read = 0;  ///< the token that is classified
  /// RoBERTa does not count this token as it numbers the positions, so `embed` refuses it.
  std::optional<Index> padding_id = std::nullopt;
};

/// The `tokens x features` input of `propagate`. In a pair of sentences, `second` is the token at which the second
/// starts. Throws if there are too many tokens or an id is not in the table.
template <Backend B>
Tensor<B> embed(const Bert<B>& model, const std::vector<Index>& ids, std::optional<Index> second = std::nullopt) {
  const Tensor<B>& positions = model.position_embeddings;
  if (std::ranges::count(ids, model.padding_id) > 0)
    throw ArgumentError("embed: id " + std::to_string(*model.padding_id) + " is padding, which must be left out");
  if (!second) return embedding(model.word_embeddings, ids, positions, positions, 0);
  if (!model.pair_position_embeddings)
    throw ArgumentError("the model has no embeddings for the second sentence of a pair");
  if (*second <= 0 || *second >= std::ssize(ids))
    throw ArgumentError("embed: the second sentence cannot start at token " + std::to_string(*second) + " of " +
                        std::to_string(ids.size()));
  return embedding(model.word_embeddings, ids, positions, *model.pair_position_embeddings, *second);
}

/// From embeddings, before the first normalisation, to logits of shape `(1, classes)`. Under `tight`, a standard
/// first norm may give the input new symbols, which the logits then share neither with `x` nor with another call's.
template <Zonotope Z>
Z propagate(const Bert<BackendOf<Z>>& model, Z x, const Schedule& schedule = {}) {
  const Options& options = schedule.defaults;
  const auto network = [&](Z h) {
    if constexpr (Z::rigorous) {
      // The tables of positions are rounded sums, which a word's vector may cancel.
      const auto largest_in = [](const auto& table) -> double { return table.matrix().cwiseAbs().maxCoeff(); };
      const auto& first = model.position_embeddings;
      h = allow_rounding(std::move(h),
                         std::max(largest_in(first), largest_in(model.pair_position_embeddings.value_or(first))));
    }
    h = layer_norm(std::move(h), model.embedding_norm, options);
    for (const auto& layer : model.layers) {
      h = layer_norm(h + self_attention(h, layer.attention, options), layer.attention_norm, options);
      h = layer_norm(h + feed_forward(h, layer, options), layer.feed_forward_norm, options);
      schedule.report(h);
    }
    h = row(h, model.read);
    if (model.has_pooler) h = activate(linear(std::move(h), model.pooler), model.pooler_activation, options);
    if (model.pooler_norm) h = layer_norm(std::move(h), *model.pooler_norm, options);
    return linear(std::move(h), model.classifier);
  };
  return run_traced(network, std::move(x), schedule);
}

}  // namespace deept
