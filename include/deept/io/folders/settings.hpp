#pragma once

#include <map>
#include <string>

#include <deept/io/folders/config.hpp>
#include <deept/io/head.hpp>

// The settings that a config.json may hold. An unknown one is refused: it may be a misspelling, or describe a network
// that deept would not build, and a certificate would then be about the wrong network.

namespace deept::detail {

/// What Hugging Face saves about training, text generation and outputs. None of it changes a classifier's logits.
inline constexpr const char* inert_model_keys =
    "architectures attention_probs_dropout_prob attn_implementation bad_words_ids begin_suppress_tokens bos_token_id "
    "chunk_size_feed_forward classifier_dropout decoder_start_token_id directionality diversity_penalty do_sample "
    "dtype "
    "early_stopping encoder_no_repeat_ngram_size encoder_stride eos_token_id eos_token_ids finetuning_task "
    "gradient_checkpointing hidden_dropout_prob initializer_range label2id length_penalty max_length min_length "
    "no_repeat_ngram_size num_beam_groups num_beams num_return_sequences output_attentions output_hidden_states "
    "output_past output_scores pad_token_id pooler_fc_size pooler_num_attention_heads pooler_num_fc_layers "
    "pooler_output_size pooler_size_per_head pooler_type remove_invalid_values repetition_penalty return_dict "
    "return_dict_in_generate sep_token_id task_specific_params temperature tf_legacy_loss tie_encoder_decoder "
    "tie_word_embeddings top_k top_p torch_dtype torchscript transformers_version typical_p use_bfloat16 use_cache";

/// Ends the refusal of an architecture.
inline constexpr const char* other_models = ". Export any other model to ONNX, or give it to deept's Python package";

/// Whether the folder is in a format of deept's own, which Hugging Face's library cannot load.
inline bool is_own_format(const Config& config) { return is_among(config.text("model_type", ""), "mlp mondeq"); }

inline bool is_roberta(const std::string& type) { return is_among(type, "roberta xlm-roberta"); }
inline bool is_like_bert(const std::string& type) { return is_among(type, "bert distilbert") || is_roberta(type); }
inline bool is_like_llama(const std::string& type) { return is_among(type, "llama mistral qwen2"); }
inline bool is_decoder(const std::string& type) { return type == "gpt2" || is_like_llama(type); }

/// The head of a text model of this `type`, from its class in Hugging Face's library.
inline Head head_of(const Config& config, const std::string& type) {
  static const std::map<std::string, std::string> families{
      {"bert", "Bert"}, {"distilbert", "DistilBert"}, {"roberta", "Roberta"}, {"xlm-roberta", "XLMRoberta"},
      {"gpt2", "GPT2"}, {"llama", "Llama"},           {"mistral", "Mistral"}, {"qwen2", "Qwen2"}};
  if (!config.has("architectures")) return is_decoder(type) ? Head::next_token : Head::sequence;
  const std::string& family = families.at(type);
  const std::string of_sequences = family + "ForSequenceClassification", of_tokens = family + "ForTokenClassification";
  const std::string of_words = family + (type == "gpt2"     ? "LMHeadModel"
                                         : is_decoder(type) ? "ForCausalLM"
                                                            : "ForMaskedLM");
  const auto is = [&](const std::string& name) { return config.at("architectures") == nlohmann::json::array({name}); };
  if (is(of_sequences)) return Head::sequence;
  if (is(of_tokens)) return Head::token;
  config.check("architectures", is(of_words), concat(of_sequences, ", ", of_tokens, " or ", of_words, other_models));
  return is_decoder(type) ? Head::next_token : Head::masked_word;
}

/// The settings of one `type` of Transformer, beside those that all have.
inline std::string keys_of_transformer(const std::string& type) {
  if (type == "distilbert") {  // sinusoidal positions are saved like learnt ones
    return "dim hidden_dim n_layers n_heads activation vocab_size max_position_embeddings sinusoidal_pos_embds dropout "
           "attention_dropout qa_dropout seq_classif_dropout tie_weights_";
  }
  if (type == "gpt2") {  // only the class with two heads reads the summary's settings
    return "n_embd n_inner n_layer n_head n_positions n_ctx vocab_size activation_function layer_norm_epsilon "
           "scale_attn_weights scale_attn_by_inverse_layer_idx reorder_and_upcast_attn attn_pdrop embd_pdrop "
           "resid_pdrop summary_activation summary_first_dropout summary_proj_to_labels summary_type summary_use_proj";
  }
  const std::string sizes = "hidden_act hidden_size intermediate_size num_hidden_layers num_attention_heads head_dim ";
  if (is_like_llama(type)) {
    return sizes +
           "vocab_size max_position_embeddings num_key_value_heads rms_norm_eps rope_theta rope_scaling "
           "rope_parameters rope_interleaved attention_dropout pretraining_tp is_llama_config " +
           (type == "llama"     ? "attention_bias mlp_bias"
            : type == "mistral" ? "sliding_window"
                                : "sliding_window use_sliding_window max_window_layers layer_types use_mrope");
  }
  return sizes + "qkv_bias layer_norm layer_norm_eps " +
         (type == "vit" ? "image_size patch_size num_channels pooler_act image_processor_type"
                        : "vocab_size type_vocab_size max_position_embeddings position_embedding_type");
}

/// A cross-encoder's folder may ask sentence-transformers to put its score through a function.
inline void check_score_is_plain(const Config& config) {
  constexpr const char* identity = "torch.nn.modules.linear.Identity";
  config.only("sbert_ce_default_activation_function", identity);
  if (!config.has("sentence_transformers")) return;
  const Config notes = config.section("sentence_transformers");
  notes.only_keys("activation_fn version");
  notes.only("activation_fn", identity);
}

/// Refuses a config.json with a setting that the loader of `type` neither reads nor knows to be without effect.
inline void check_model_settings(const Config& config, const std::string& type) {
  std::string keys = "model_type id2label num_labels problem_type ";
  if (is_own_format(config)) {
    keys += "hidden_act architectures dtype torch_dtype label2id input_size";
    if (type == "mondeq") keys += " hidden_size monotonicity";
  } else {
    keys += concat(inert_model_keys, " ", keys_of_transformer(type),
                   " pruned_heads is_decoder is_encoder_decoder add_cross_attention tokenizer_class "
                   "sbert_ce_default_activation_function sentence_transformers transformers.js_config",
                   type == "distilbert" ? " hidden_act" : "");
  }
  if (type == "vit") config.only("architectures", nlohmann::json::array({"ViTForImageClassification"}));
  config.only_keys(keys);
  const bool has_one_score = config.has("id2label") && config.at("id2label").size() == 1;
  if (!has_one_score || config.text("problem_type", "") != "regression")
    config.only("problem_type", "single_label_classification");
  for (const char* key : {"is_encoder_decoder", "add_cross_attention"}) config.only(key, false);
  if (!is_decoder(type)) config.only("is_decoder", false);
  config.only("pruned_heads", nlohmann::json::object());
  check_score_is_plain(config);
}

/// The defaults are those of Hugging Face's configuration classes.
inline Index vocabulary_size(const Config& config) {
  static const std::map<std::string, Index> usual{
      {"roberta", 50'265}, {"gpt2", 50'257}, {"llama", 32'000}, {"mistral", 32'000}, {"qwen2", 151'936}};
  const auto found = usual.find(config.text("model_type", ""));
  return config.size("vocab_size", found == usual.end() ? 30'522 : found->second);
}

}  // namespace deept::detail
