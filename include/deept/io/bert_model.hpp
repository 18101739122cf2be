#pragma once

#include <optional>
#include <string>
#include <vector>

#include <deept/io/folders/weight_reader.hpp>
#include <deept/networks/bert.hpp>

namespace deept {
namespace detail {

/// A BERT with its embeddings, and no layers or head yet. DistilBERT has no `types`. The second sentence of a pair has
/// `second_type`, and without that the model takes no pairs. RoBERTa's positions start after its `padding_id`.
template <Backend B>
Bert<B> bert_embeddings(WeightReader<B>& reader, const std::string& prefix, Index types,
                        std::optional<Index> second_type, std::optional<Index> padding_id = std::nullopt) {
  const Config& config = reader.config();
  const Index features = reader.features(), positions = config.size("max_position_embeddings", 512);
  const Index first = padding_id.value_or(-1) + 1;
  config.check("max_position_embeddings", first < positions, "above pad_token_id + 1");
  const std::vector<double> places = reader.array(prefix + "position_embeddings.weight", {positions, features});
  const std::vector<double> shifts =
      types > 0 ? reader.array(prefix + "token_type_embeddings.weight", {types, features}) : std::vector<double>();
  const auto places_of_type = [&](Index type) {
    std::vector<double> sums(places.begin() + first * features, places.end());
    for (Index e = 0; e < std::ssize(sums) && types > 0; ++e) sums[e] += shifts[type * features + e % features];
    return reader.tensor(prefix + "position_embeddings.weight", sums, {positions - first, features});
  };
  Bert<B> model;
  model.word_embeddings = reader.tensor(prefix + "word_embeddings.weight", {vocabulary_size(config), features});
  model.position_embeddings = places_of_type(0);
  model.embedding_norm = reader.layer_norm(prefix + "LayerNorm");
  model.padding_id = padding_id;
  if (second_type && (types == 0 || *second_type < types))
    model.pair_position_embeddings = places_of_type(*second_type);
  return model;
}

/// The names of the tensors in an encoder's heads, and their activations.
struct BertHeads {
  const char *pooler, *classifier;
  Activation pooler_activation;
  const char *word_pooler, *word_norm, *word_classifier, *word_bias;
  Activation word_activation;
};

template <Backend B>
void read_head(Bert<B>& model, WeightReader<B>& reader, Head head, const BertHeads& heads) {
  const Index features = reader.features();
  if (head == Head::token) {
    model.has_pooler = false;
    model.classifier = reader.classifier("classifier", features);
  } else if (head == Head::sequence) {
    model.pooler = reader.linear(heads.pooler, features, features);
    model.pooler_activation = heads.pooler_activation;
    model.classifier = reader.classifier(heads.classifier, features);
  } else {
    model.pooler = reader.linear(heads.word_pooler, features, features);
    model.pooler_activation = heads.word_activation;
    model.pooler_norm = reader.layer_norm(heads.word_norm);
    model.classifier = reader.word_classifier(heads.word_classifier, model.word_embeddings, true);
    const std::string own_bias = concat(heads.word_classifier, ".bias");
    const bool has_own_bias = !reader.config().flag("tie_word_embeddings", true) && reader.has(own_bias);
    model.classifier.bias = reader.tensor(has_own_bias ? own_bias : heads.word_bias, {model.classifier.bias.size()});
    has_own_bias ? reader.pass_over(heads.word_bias) : reader.require_copy(own_bias, model.classifier.bias);
  }
}

template <Backend B>
Bert<B> read_distilbert(WeightReader<B>& reader, Head head) {
  Bert<B> model = bert_embeddings(reader, "distilbert.embeddings.", 0, 0);
  model.layers =
      reader.encoder_layers({"distilbert.transformer.layer.", "attention.q_lin", "attention.k_lin", "attention.v_lin",
                             "attention.out_lin", "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"});
  read_head(model, reader, head,
            {"pre_classifier", "classifier", Activation::relu, "vocab_transform", "vocab_layer_norm", "vocab_projector",
             "vocab_projector.bias", reader.activation("activation")});
  return model;
}

template <Backend B>
Bert<B> read_bert_or_roberta(WeightReader<B>& reader, Head head, const ModelFolder& folder) {
  const Config& config = reader.config();
  const bool roberta = is_roberta(folder.type());
  const std::string prefix = roberta ? "roberta." : "bert.", layers = prefix + "encoder.layer.";
  config.only("position_embedding_type", "absolute");
  const std::optional<bool> typed = TokenizerClass(folder.path(), config).gives_token_types();
  const std::optional<Index> second_type = typed ? std::optional<Index>(*typed ? 1 : 0) : std::nullopt;
  std::optional<Index> padding_id;
  if (roberta)
    padding_id = config.has("pad_token_id") || config.is_null("pad_token_id") ? config.id("pad_token_id") : 1;
  Bert<B> model =
      bert_embeddings(reader, prefix + "embeddings.", config.size("type_vocab_size", 2), second_type, padding_id);
  model.layers = reader.encoder_layers({layers.c_str(), "attention.self.query", "attention.self.key",
                                        "attention.self.value", "attention.output.dense", "attention.output.LayerNorm",
                                        "intermediate.dense", "output.dense", "output.LayerNorm"});
  read_head(model, reader, head,
            roberta ? BertHeads{"classifier.dense", "classifier.out_proj", Activation::tanh, "lm_head.dense",
                                "lm_head.layer_norm", "lm_head.decoder", "lm_head.bias", Activation::gelu}
                    : BertHeads{"bert.pooler.dense", "classifier", Activation::tanh, "cls.predictions.transform.dense",
                                "cls.predictions.transform.LayerNorm", "cls.predictions.decoder",
                                "cls.predictions.bias", reader.activation("hidden_act")});
  reader.pass_over(prefix + "pooler.dense.");  // what pre-training left
  if (head == Head::masked_word) reader.pass_over("cls.seq_relationship.");
  return model;
}

}  // namespace detail

/// The network in a folder of type "bert", "distilbert", "roberta" or "xlm-roberta", with the folder's `head()`. Under
/// a head for tokens or masked words, set its `read`. Throws `FileError` for a wrong shape or a setting that is not
/// implemented. `embed` gives a pair the token types that the folder's tokenizer does, and refuses pairs if deept
/// cannot tell those.
template <Backend B>
Bert<B> load_bert(const ModelFolder& folder) {
  auto reader = detail::WeightReader<B>::among(folder, "bert distilbert roberta xlm-roberta");
  Bert<B> model = folder.type() == "distilbert" ? detail::read_distilbert(reader, *folder.head())
                                                : detail::read_bert_or_roberta(reader, *folder.head(), folder);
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
