#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include <deept/io/folders/decoder_heads.hpp>
#include <deept/io/folders/rotary_settings.hpp>
#include <deept/networks/llama.hpp>

namespace deept {
namespace detail {

/// How many tokens a query sees in the layers that have a sliding window, if any may.
inline std::optional<Index> sliding_window(const Config& config, const std::string& type) {
  const bool slides = !config.is_null("sliding_window") && config.flag("use_sliding_window", type == "mistral");
  if (config.has("layer_types")) {
    const auto is_known = [&](const nlohmann::json& kind) {
      return kind == "full_attention" || (slides && kind == "sliding_attention");
    };
    config.check("layer_types", std::ranges::all_of(config.at("layer_types"), is_known),
                 "full_attention in each layer, or sliding_attention under use_sliding_window");
  }
  return slides ? std::optional(config.size("sliding_window", 4096)) : std::nullopt;
}

/// The heads of the keys and values. If that is null, or not there in a Llama, each query has its own.
inline Index query_groups(const Config& config, const std::string& type, Index heads) {
  const std::string key = "num_key_value_heads";
  const Index groups = config.size(key, type == "llama" || config.is_null(key) ? heads : type == "mistral" ? 8 : 32);
  config.check(key, heads % groups == 0, "a divisor of num_attention_heads");
  return groups;
}

}  // namespace detail

/// The network in a folder of type "llama", "mistral" or "qwen2", with the folder's `head()`. Throws `FileError` for a
/// wrong shape or a setting that is not implemented.
template <Backend B>
Llama<B> load_llama(const ModelFolder& folder) {
  auto reader = detail::WeightReader<B>::among(folder, "llama mistral qwen2");
  const detail::Config& config = reader.config();
  const std::string type = folder.type();
  config.check("hidden_act", detail::is_among(config.text("hidden_act", "silu"), "silu swish"), "silu");
  const Index features = config.size("hidden_size", 4096), hidden = config.size("intermediate_size");
  const Index heads = config.size("num_attention_heads", 32), groups = detail::query_groups(config, type, heads);
  const Index head_size = config.size("head_dim", features / heads);
  config.check(config.has("head_dim") ? "head_dim" : "num_attention_heads", head_size > 0 && head_size % 2 == 0,
               "such that a head has an even size");
  const bool attention_bias = config.flag("attention_bias", false), mlp_bias = config.flag("mlp_bias", false);
  const auto norm = [&](const std::string& name) {
    return LayerNorm<B>{reader.tensor(name + ".weight", {features}), Tensor<B>::constant({features}, 0),
                        LayerNormKind::root_mean_square, config.positive("rms_norm_eps", 1e-6)};
  };
  Llama<B> model;
  model.word_embeddings = reader.tensor("model.embed_tokens.weight", {detail::vocabulary_size(config), features});
  for (Index i = 0; i < config.size("num_hidden_layers", 32); ++i) {
    const std::string layer = detail::concat("model.layers.", i, ".");
    const auto part = [&](const char* name, Index count) {
      return reader.linear(layer + name, count * head_size, features, attention_bias || type == "qwen2");
    };
    model.layers.push_back(
        {norm(layer + "input_layernorm"),
         {part("self_attn.q_proj", heads), part("self_attn.k_proj", groups), part("self_attn.v_proj", groups),
          reader.linear(layer + "self_attn.o_proj", features, heads * head_size, attention_bias), heads},
         groups,
         norm(layer + "post_attention_layernorm"),
         reader.linear(layer + "mlp.gate_proj", hidden, features, mlp_bias),
         reader.linear(layer + "mlp.up_proj", hidden, features, mlp_bias),
         reader.linear(layer + "mlp.down_proj", features, hidden, mlp_bias)});
    reader.pass_over(layer + "self_attn.rotary_emb.inv_freq");
  }
  model.frequencies = detail::frequencies_in(config, head_size);  // once the weights have vouched for that size
  model.most_tokens = detail::sliding_window(config, type).value_or(model.most_tokens);
  model.head = detail::read_decoder_head(reader, folder, norm("model.norm"), model.word_embeddings);
  reader.require_all_used();
  return model;
}

}  // namespace deept
