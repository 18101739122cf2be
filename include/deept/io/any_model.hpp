#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <deept/io/bert_model.hpp>
#include <deept/io/gpt2_model.hpp>
#include <deept/io/llama_model.hpp>
#include <deept/io/mlp_model.hpp>
#include <deept/io/mondeq_model.hpp>
#include <deept/io/vit_model.hpp>
#include <deept/networks/any_network.hpp>
#include <deept/verify/substitutions.hpp>

namespace deept {

/// A classifier of any kind, and what it takes to give it an input.
template <Backend B>
struct AnyModel {
  AnyNetwork<B> network;
  Index classes;
  Index width = 0;                        ///< the features of a Transformer's token, or 0 for another network
  std::optional<Shape> image_shape = {};  ///< empty for a text model
  /// For a text model: `substitutions`, from each token's ids and the start of a pair's second sentence.
  std::function<Substitutions(const std::vector<std::vector<Index>>&, std::optional<Index>)> embed = {};
  /// For a text model: the network that classifies another token, on the same weights.
  std::function<AnyNetwork<B>(Index)> reading = {};
};

namespace detail {

/// `head_in(network)` is the part that has its `classifier` and its `read`.
template <Backend B, template <class> class Network, class HeadIn>
AnyModel<B> text_model(Network<B> network, HeadIn head_in) {
  return {AnyNetwork<B>(network),
          head_in(network).classifier.bias.size(),
          network.word_embeddings.shape().columns(),
          std::nullopt,
          [network](const auto& ids, std::optional<Index> second) { return substitutions(network, ids, second); },
          [network, head_in](Index token) {
            Network<B> other = network;
            head_in(other).read = token;
            return AnyNetwork<B>(std::move(other));
          }};
}

template <Backend B, template <class> class Network>
AnyModel<B> image_model(const Network<B>& network, const Linear<B>& last, Index width = 0) {
  return {AnyNetwork<B>(network), last.bias.size(), width, network.pixels.mean.shape()};
}

}  // namespace detail

/// Whichever network the folder holds. Throws `FileError` as its own loader does, or for an unknown `model_type`.
template <Backend B>
AnyModel<B> load_model(const ModelFolder& folder) {
  const std::string type = folder.type();
  if (detail::is_like_bert(type)) return detail::text_model(load_bert<B>(folder), std::identity());
  if (type == "gpt2") return detail::text_model(load_gpt2<B>(folder), std::mem_fn(&Gpt2<B>::head));
  if (detail::is_like_llama(type)) return detail::text_model(load_llama<B>(folder), std::mem_fn(&Llama<B>::head));
  if (type == "vit") {
    const Vit<B> vit = load_vit<B>(folder);
    return detail::image_model(vit, vit.classifier, vit.position_embeddings.shape().columns());
  }
  if (type == "mlp") {
    const Mlp<B> mlp = load_mlp<B>(folder);
    return detail::image_model(mlp, mlp.layers.back());
  }
  detail::require_in((folder.path() / "config.json").string(), type == "mondeq", "'model_type' is '", type,
                     "', but must be bert, distilbert, roberta, xlm-roberta, gpt2, llama, mistral, qwen2, vit, mlp "
                     "or mondeq",
                     detail::other_models);
  const MonDeq<B> mondeq = load_mondeq<B>(folder);
  return detail::image_model(mondeq, mondeq.classifier);
}

}  // namespace deept
