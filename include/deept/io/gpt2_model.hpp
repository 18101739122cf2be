#pragma once

#include <string>
#include <vector>

#include <deept/io/folders/decoder_heads.hpp>
#include <deept/networks/gpt2.hpp>

namespace deept {
namespace detail {

/// GPT-2 stores a weight as `inputs x outputs`, and has `count` layers side by side in one.
template <Backend B>
std::vector<Linear<B>> transposed_layers(WeightReader<B>& reader, const std::string& name, Index outputs, Index inputs,
                                         Index count = 1) {
  const auto weights = reader.tensor(name + ".weight", {inputs, count * outputs}).matrix();
  const auto biases = reader.tensor(name + ".bias", {count * outputs}).matrix();
  std::vector<Linear<B>> layers;
  for (Index first = 0; first < count * outputs; first += outputs)
    layers.push_back({weights.middleCols(first, outputs).transpose(), biases.row(0).segment(first, outputs)});
  return layers;
}

}  // namespace detail

/// The network in a folder of type "gpt2", with the folder's `head()`. Throws `FileError` for a wrong shape or a
/// setting that is not implemented.
template <Backend B>
Gpt2<B> load_gpt2(const ModelFolder& folder) {
  detail::WeightReader<B> reader(folder, "gpt2");
  const detail::Config& config = reader.config();
  if (config.is_null("scale_attn_weights")) config.check("scale_attn_weights", false, "true");
  config.only("scale_attn_weights", true);
  config.only("scale_attn_by_inverse_layer_idx", false);
  const Index features = config.size("n_embd", 768), heads = config.size("n_head", 12);
  const Index hidden = config.size("n_inner", 4 * features);
  config.check("n_head", features % heads == 0, "a divisor of the model's width");
  const std::string prefix = reader.has("wte.weight") ? "" : "transformer.";
  const auto norm = [&](const std::string& name) {
    return LayerNorm<B>{reader.tensor(name + ".weight", {features}), reader.tensor(name + ".bias", {features}),
                        LayerNormKind::mean_and_variance, config.positive("layer_norm_epsilon", 1e-5)};
  };
  Gpt2<B> model;
  model.word_embeddings = reader.tensor(prefix + "wte.weight", {detail::vocabulary_size(config), features});
  model.position_embeddings = reader.tensor(prefix + "wpe.weight", {config.size("n_positions", 1024), features});
  for (Index i = 0; i < config.size("n_layer", 12); ++i) {
    const std::string layer = detail::concat(prefix, "h.", i, ".");
    const auto linear = [&](const char* name, Index outputs, Index inputs) {
      return detail::transposed_layers(reader, layer + name, outputs, inputs)[0];
    };
    const auto parts = detail::transposed_layers(reader, layer + "attn.c_attn", features, features, 3);
    model.layers.push_back({{parts[0], parts[1], parts[2], linear("attn.c_proj", features, features), heads},
                            norm(layer + "ln_1"),
                            linear("mlp.c_fc", hidden, features),
                            linear("mlp.c_proj", features, hidden),
                            norm(layer + "ln_2"),
                            reader.activation("activation_function", "gelu_new")});
    for (const char* mask : {"attn.bias", "attn.masked_bias"}) reader.pass_over(layer + mask);
  }
  model.head = detail::read_decoder_head(reader, folder, norm(prefix + "ln_f"), model.word_embeddings);
  reader.require_all_used();
  return model;
}

}  // namespace deept
