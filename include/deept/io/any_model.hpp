#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <deept/io/bert_model.hpp>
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
};

/// Whichever network the folder holds. Throws `FileError` as its own loader does, or for an unknown `model_type`.
template <Backend B>
AnyModel<B> load_model(const ModelFolder& folder) {
  const std::string type = folder.type();
  if (type == "bert" || type == "distilbert") {
    const Bert<B> bert = load_bert<B>(folder);
    return {AnyNetwork<B>(bert), bert.classifier.bias.size(), bert.position_embeddings.shape().columns(), std::nullopt,
            [bert](const auto& ids, std::optional<Index> second) { return substitutions(bert, ids, second); }};
  }
  const auto of_images = [](const auto& network, const Linear<B>& last, Index width = 0) {
    return AnyModel<B>{AnyNetwork<B>(network), last.bias.size(), width, network.pixels.mean.shape()};
  };
  if (type == "vit") {
    const Vit<B> vit = load_vit<B>(folder);
    return of_images(vit, vit.classifier, vit.position_embeddings.shape().columns());
  }
  if (type == "mlp") {
    const Mlp<B> mlp = load_mlp<B>(folder);
    return of_images(mlp, mlp.layers.back());
  }
  detail::require_in((folder.path() / "config.json").string(), type == "mondeq", "'model_type' is '", type,
                     "', but must be bert, distilbert, vit, mlp or mondeq. Export any other model to ONNX");
  const MonDeq<B> mondeq = load_mondeq<B>(folder);
  return of_images(mondeq, mondeq.classifier);
}

}  // namespace deept
