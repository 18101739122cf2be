#pragma once

#include <optional>
#include <string>
#include <vector>

#include <deept/io/folders/weight_reader.hpp>
#include <deept/networks/bert.hpp>

namespace deept {
namespace detail {

/// A BERT with its embeddings and its head, and no layers yet. DistilBERT has no `types`. The second sentence of a
/// pair has `second_type`, and without that the model takes no pairs.
template <Backend B>
Bert<B> bert_without_layers(WeightReader<B>& reader, const std::string& prefix, const std::string& pooler, Index types,
                            std::optional<Index> second_type) {
  const Config& config = reader.config();
  const Index features = reader.features(), positions = config.size("max_position_embeddings", 512);
  const std::vector<double> places = reader.array(prefix + "position_embeddings.weight", {positions, features});
  const std::vector<double> shifts =
      types > 0 ? reader.array(prefix + "token_type_embeddings.weight", {types, features}) : std::vector<double>();
  const auto places_of_type = [&](Index type) {
    std::vector<double> sums = places;
    for (Index e = 0; e < positions * features && types > 0; ++e) sums[e] += shifts[type * features + e % features];
    return reader.tensor(prefix + "position_embeddings.weight", sums, {positions, features});
  };
  Bert<B> model{reader.tensor(prefix + "word_embeddings.weight", {vocabulary_size(config), features}),
                places_of_type(0),
                reader.layer_norm(prefix + "LayerNorm"),
                {},
                reader.linear(pooler, features, features),
                reader.classifier("classifier", features)};
  if (second_type && (types == 0 || *second_type < types))
    model.pair_position_embeddings = places_of_type(*second_type);
  return model;
}

}  // namespace detail

/// The network in a folder of type "bert" or "distilbert". Throws `FileError` for a wrong shape or a setting that is
/// not implemented. `embed` gives a pair the token types that the folder's tokenizer does, and refuses pairs if deept
/// cannot tell those.
template <Backend B>
Bert<B> load_bert(const ModelFolder& folder) {
  if (folder.type() == "distilbert") {
    detail::WeightReader<B> reader(folder, "distilbert");
    Bert<B> model = detail::bert_without_layers(reader, "distilbert.embeddings.", "pre_classifier", 0, 0);
    model.pooler_activation = Activation::relu;
    model.layers =
        reader.encoder_layers({"distilbert.transformer.layer.", "attention.q_lin", "attention.k_lin", "attention.v_lin",
                               "attention.out_lin", "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"});
    reader.require_all_used();
    return model;
  }
  detail::WeightReader<B> reader(folder, "bert");
  reader.config().only("position_embedding_type", "absolute");
  const std::optional<bool> typed = detail::TokenizerClass(folder.path(), reader.config()).gives_token_types();
  const std::optional<Index> second_type = typed ? std::optional<Index>(*typed ? 1 : 0) : std::nullopt;
  Bert<B> model = detail::bert_without_layers(reader, "bert.embeddings.", "bert.pooler.dense",
                                              reader.config().size("type_vocab_size", 2), second_type);
  model.layers = reader.encoder_layers({"bert.encoder.layer.", "attention.self.query", "attention.self.key",
                                        "attention.self.value", "attention.output.dense", "attention.output.LayerNorm",
                                        "intermediate.dense", "output.dense", "output.LayerNorm"});
  reader.require_all_used();
  return model;
}

#ifndef DEEPT_MODELS_ONLY

/// `pieces` between [CLS] and [SEP], as `embed` takes them. An unknown piece becomes [UNK].
inline std::vector<Index> token_ids(const WordPieceTokenizer& tokenizer, const std::vector<std::string>& pieces) {
  std::vector<Index> ids{static_cast<Index>(tokenizer.id("[CLS]"))};
  for (const std::string& piece : pieces) ids.push_back(static_cast<Index>(tokenizer.id(piece)));
  ids.push_back(static_cast<Index>(tokenizer.id("[SEP]")));
  return ids;
}

/// `[CLS] first [SEP] second [SEP]`. The second sentence starts at `first.size() + 2`, which `embed` must be told.
inline std::vector<Index> token_ids(const WordPieceTokenizer& tokenizer, std::vector<std::string> first,
                                    const std::vector<std::string>& second) {
  first.emplace_back("[SEP]");
  first.insert(first.end(), second.begin(), second.end());
  return token_ids(tokenizer, first);
}

#endif

}  // namespace deept
