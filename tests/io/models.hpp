#pragma once

#include <map>
#include <string>

#include "io/files.hpp"

namespace deept::test {

struct TinyModel {
  nlohmann::json config;
  std::string weights;
};

inline constexpr const char* tiny_vocabulary = "[UNK]\n[CLS]\n[SEP]\na\n";

/// The same vocabulary as a tokenizer.json.
inline constexpr const char* tiny_tokenizer =
    R"({"added_tokens": [{"id": 1, "content": "[CLS]", "normalized": false}],
        "normalizer": {"type": "BertNormalizer", "lowercase": true}, "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"unk_token": "[UNK]", "vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "a": 3}}})";

/// A model of two classes for each `model_type`, with weights of 1. The image models take 2 x 2 grey pixels.
inline std::map<std::string, TinyModel> tiny_models() {
  std::map<std::string, Array> tensors;
  const auto add = [&](const std::string& name, const std::vector<std::size_t>& shape) {
    tensors[name] = Array::from_shape(shape);
    std::fill_n(tensors[name].data(), tensors[name].size(), 1.0);
  };
  const auto add_layer = [&](const std::string& name, const std::vector<std::size_t>& shape) {
    add(name + ".weight", shape);
    add(name + ".bias", {shape[0]});
  };
  const auto add_encoder = [&](const std::string& prefix, const std::string& attention) {
    for (const char* part : {".query", ".key", ".value"}) add_layer((prefix + attention).append(part), {2, 2});
    for (const char* part : {"attention.output", "intermediate", "output"}) add_layer(prefix + part + ".dense", {2, 2});
    add_layer("classifier", {2, 2});
  };
  std::map<std::string, TinyModel> models;
  const auto finish = [&](const std::string& type, const std::string& settings) {
    models[type] = {nlohmann::json::parse(R"({"hidden_act": "relu", "id2label": {"0": "no", "1": "yes"}, )" + settings +
                                          R"(, "model_type": ")" + type + "\"}"),
                    safetensors(tensors)};
    tensors.clear();
  };
  const std::string encoder = R"("hidden_size": 2, "intermediate_size": 2, "num_hidden_layers": 1,
                                 "num_attention_heads": 2, "layer_norm_eps": 1e-12, )";

  add_layer("0", {3, 4});
  add_layer("2", {2, 3});
  finish("mlp", R"("input_size": 4)");

  add_encoder("bert.encoder.layer.0.", "attention.self");
  add("bert.embeddings.word_embeddings.weight", {4, 2});
  add("bert.embeddings.position_embeddings.weight", {3, 2});
  add("bert.embeddings.token_type_embeddings.weight", {2, 2});
  add_layer("bert.embeddings.LayerNorm", {2});
  add_layer("bert.encoder.layer.0.attention.output.LayerNorm", {2});
  add_layer("bert.encoder.layer.0.output.LayerNorm", {2});
  add_layer("bert.pooler.dense", {2, 2});
  finish("bert", encoder + R"("vocab_size": 4, "max_position_embeddings": 3)");

  for (const char* part :
       {"attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin", "ffn.lin1", "ffn.lin2"})
    add_layer(std::string("distilbert.transformer.layer.0.") + part, {2, 2});
  add("distilbert.embeddings.word_embeddings.weight", {4, 2});
  add("distilbert.embeddings.position_embeddings.weight", {3, 2});
  add_layer("distilbert.embeddings.LayerNorm", {2});
  add_layer("distilbert.transformer.layer.0.sa_layer_norm", {2});
  add_layer("distilbert.transformer.layer.0.output_layer_norm", {2});
  add_layer("pre_classifier", {2, 2});
  add_layer("classifier", {2, 2});
  finish("distilbert",
         R"("dim": 2, "hidden_dim": 2, "n_layers": 1, "n_heads": 2, "vocab_size": 4, "max_position_embeddings": 3)");

  add_encoder("vit.encoder.layer.0.", "attention.attention");
  add_layer("vit.embeddings.patch_embeddings.projection", {2, 1, 1, 1});
  add("vit.embeddings.position_embeddings", {1, 5, 2});
  add("vit.embeddings.cls_token", {1, 1, 2});
  add_layer("vit.encoder.layer.0.layernorm_before", {2});
  add_layer("vit.encoder.layer.0.layernorm_after", {2});
  add_layer("vit.layernorm", {2});
  finish("vit", encoder + R"("image_size": 2, "patch_size": 1, "num_channels": 1)");
  return models;
}

}  // namespace deept::test
