#pragma once

#include <string>

#include <deept/io/folders/config.hpp>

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

/// Whether the folder is in a format of deept's own, which Hugging Face's library cannot load.
inline bool is_own_format(const Config& config) { return is_among(config.text("model_type", ""), "mlp mondeq"); }

/// Refuses a config.json with a setting that the loader of `type` neither reads nor knows to be without effect.
inline void check_model_settings(const Config& config, const std::string& type) {
  std::string keys = "model_type id2label num_labels problem_type hidden_act ";
  if (type == "bert" || type == "vit") {
    keys += inert_model_keys;
    keys +=
        " hidden_size intermediate_size num_hidden_layers num_attention_heads head_dim qkv_bias layer_norm "
        "layer_norm_eps pruned_heads is_decoder is_encoder_decoder add_cross_attention tokenizer_class ";
    keys += type == "bert" ? "vocab_size type_vocab_size max_position_embeddings position_embedding_type"
                           : "image_size patch_size num_channels pooler_act image_processor_type";
    const char* architecture = type == "bert" ? "BertForSequenceClassification" : "ViTForImageClassification";
    config.only("architectures", nlohmann::json::array({architecture}));
  } else if (type == "distilbert") {
    keys += inert_model_keys;
    keys +=  // sinusoidal positions are saved like learnt ones
        " dim hidden_dim n_layers n_heads activation vocab_size max_position_embeddings sinusoidal_pos_embds dropout "
        "attention_dropout qa_dropout seq_classif_dropout tie_weights_ pruned_heads is_decoder is_encoder_decoder "
        "add_cross_attention tokenizer_class";
    config.only("architectures", nlohmann::json::array({"DistilBertForSequenceClassification"}));
  } else {
    keys += "architectures dtype torch_dtype label2id input_size";
    if (type == "mondeq") keys += " hidden_size monotonicity";
  }
  config.only_keys(keys);
  config.only("problem_type", "single_label_classification");
  for (const char* key : {"is_decoder", "is_encoder_decoder", "add_cross_attention"}) config.only(key, false);
}

inline Index vocabulary_size(const Config& config) { return config.size("vocab_size", 30'522); }

}  // namespace deept::detail
