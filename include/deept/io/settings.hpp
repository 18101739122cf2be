#pragma once

#include <cmath>
#include <string>
#include <utility>

#include <deept/backend/shape.hpp>
#include <deept/io/config.hpp>
#include <deept/io/tokenizer_json.hpp>

// The settings that a model folder may hold. An unknown one is refused: it may be a misspelling, or describe a network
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

/// Refuses a config.json with a setting that the loader of `type` neither reads nor knows to be without effect.
inline void check_model_settings(const Config& config, const std::string& type) {
  std::string keys = "model_type id2label num_labels problem_type hidden_act ";
  if (type == "bert" || type == "vit") {
    keys += inert_model_keys;
    keys +=
        " hidden_size intermediate_size num_hidden_layers num_attention_heads head_dim qkv_bias layer_norm "
        "layer_norm_eps pruned_heads is_decoder is_encoder_decoder add_cross_attention tokenizer_class ";
    keys += type == "bert" ? "vocab_size type_vocab_size max_position_embeddings position_embedding_type"
                           : "image_size patch_size num_channels pooler_act";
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

/// Refuses resizing or cropping to the size under `key`, unless that leaves an image of the model's `input` alone.
inline void check_image_size(const Config& settings, const std::string& key, const Shape& input) {
  const nlohmann::json& size = settings.at(key);
  const auto side = [&](const char* name, std::size_t axis) {
    nlohmann::json value = size;
    if (size.is_array() && size.size() == 2) value = size[axis];
    if (size.is_object()) value = size.value(size.size() == 1 ? "shortest_edge" : name, nlohmann::json());
    return value.is_number() && value >= 1 ? value.get<double>() : 0;
  };
  const double height = side("height", 0), width = side("width", 1), values = static_cast<double>(input.size());
  const bool fits = input.rank() == 1
                        ? height * width == values || 3 * height * width == values
                        : height == static_cast<double>(input[1]) && width == static_cast<double>(input[2]);
  settings.check(key, fits, concat("that of the model's input ", input, ", since deept does not resize or crop"));
}

/// Refuses a preprocessor_config.json that does more to an image of the model's `input` than scale and normalise it.
inline void check_preprocessor_settings(const Config& settings, const Shape& input) {
  settings.only_keys(
      "do_normalize image_mean image_std do_rescale rescale_factor do_resize size resample default_to_square "
      "do_center_crop crop_size do_pad do_flip_channel_order do_convert_rgb data_format image_processor_type "
      "feature_extractor_type processor_class");
  settings.only("do_rescale", true);
  if (std::abs(settings.positive("rescale_factor", 1 / 255.0) * 255 - 1) > 1e-9) {
    settings.check("rescale_factor", false, "1/255");
  }
  if (settings.flag("do_resize", true) && settings.has("size")) check_image_size(settings, "size", input);
  if (settings.flag("do_center_crop", settings.has("crop_size"))) check_image_size(settings, "crop_size", input);
  settings.only("do_pad", false);
  settings.only("do_flip_channel_order", false);
  settings.only("data_format", "channels_first");
}

inline Index vocabulary_size(const Config& config) { return config.size("vocab_size", 30'522); }

/// Whether Hugging Face runs tokenizer.json as it stands. BERT's own classes take the casing from `settings` instead.
inline bool follows_tokenizer_json(const Config& settings) {
  const std::string name = settings.text("tokenizer_class", "");
  return name == "PreTrainedTokenizerFast" || name == "TokenizersBackend";
}

/// What a tokenizer_config.json asks for.
inline Casing casing_of(const Config& settings) {
  const bool lowercase = settings.flag("do_lower_case", true);
  return {lowercase, settings.flag("strip_accents", lowercase)};
}

/// Refuses a tokenizer_config.json or special_tokens_map.json under which Hugging Face differs from `tokenizer`.
inline void check_tokenizer_settings(const Config& settings, const WordPieceTokenizer& tokenizer) {
  settings.only_keys(
      "do_lower_case strip_accents tokenize_chinese_chars do_basic_tokenize never_split split_special_tokens "
      "tokenizer_class unk_token cls_token sep_token pad_token mask_token added_tokens_decoder "
      "additional_special_tokens extra_special_tokens model_specific_special_tokens "
      // These concern files, decoding, padding or truncation. deept refuses a sentence that is too long.
      "backend clean_up_tokenization_spaces full_tokenizer_file is_local local_files_only max_len max_length "
      "model_input_names model_max_length name_or_path pad_to_multiple_of pad_token_type_id padding padding_side "
      "special_tokens_map_file stride tokenizer_file truncation truncation_side truncation_strategy use_fast");
  settings.only("tokenize_chinese_chars", true);
  settings.only("do_basic_tokenize", true);
  settings.only("split_special_tokens", false);
  const std::string name = settings.text("tokenizer_class", "BertTokenizer");
  settings.check("tokenizer_class",
                 name == "BertTokenizer" || name == "BertTokenizerFast" || name == "DistilBertTokenizer" ||
                     name == "DistilBertTokenizerFast" || follows_tokenizer_json(settings),
                 "BertTokenizer or DistilBertTokenizer");
  for (const char* key :
       {"never_split", "additional_special_tokens", "extra_special_tokens", "model_specific_special_tokens"}) {
    if (settings.has(key)) settings.check(key, settings.at(key).empty(), "empty");
  }

  for (const auto& [key, token] : {std::pair{"pad_token", "[PAD]"},
                                   {"unk_token", "[UNK]"},
                                   {"cls_token", "[CLS]"},
                                   {"sep_token", "[SEP]"},
                                   {"mask_token", "[MASK]"}}) {
    if (settings.has(key)) settings.check(key, token_content(settings.at(key)) == token, token);
  }
  if (!settings.has("added_tokens_decoder")) return;
  for (const auto& added : settings.at("added_tokens_decoder").items())
    check_added_token(settings, "added_tokens_decoder", added.value(), added.key(), tokenizer);
}

}  // namespace deept::detail
