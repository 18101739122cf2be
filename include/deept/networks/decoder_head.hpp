#pragma once

#include <optional>
#include <string>
#include <vector>

#include <deept/transformers/layer_norm.hpp>
#include <deept/transformers/linear.hpp>

namespace deept {

/// The end of a Transformer decoder, which classifies one token. For the next token, the classes are the vocabulary.
template <Backend B>
struct DecoderHead {
  LayerNorm<B> norm;
  Linear<B> classifier;
  std::optional<Index> read = std::nullopt;  ///< the token that is classified, if it is not the last
  /// A classifier of sequences passes over this token at their end, so `embed` refuses it there.
  std::optional<Index> padding_id = std::nullopt;

  /// Throws if the last id is `padding_id`.
  void refuse_padding(const std::vector<Index>& ids) const {
    if (!ids.empty() && ids.back() == padding_id)
      throw ArgumentError("embed: the last id, " + std::to_string(ids.back()) + ", is padding, which must be left out");
  }
};

/// From the last layer's `tokens x features` to logits of shape `(1, classes)`.
template <Zonotope Z>
Z classify(const Z& x, const DecoderHead<BackendOf<Z>>& head, const Options& options = {}) {
  return linear(layer_norm(row(x, head.read.value_or(x.shape().rows() - 1)), head.norm, options), head.classifier);
}

}  // namespace deept
