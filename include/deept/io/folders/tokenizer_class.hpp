#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include <deept/io/folders/config.hpp>
#include <deept/io/folders/settings.hpp>

namespace deept::detail {

/// Which class `AutoTokenizer` of transformers 5 picks for a folder.
class TokenizerClass {
 public:
  /// `model` is the folder's config.json, and must outlive this.
  TokenizerClass(std::filesystem::path folder, const Config& model)
      : folder_(std::move(folder)), model_(model), settings_(optional_file("tokenizer_config.json")) {}

  /// Whether it hands the model token types, or nothing if that depends on a class that deept does not know.
  std::optional<bool> gives_token_types() const {
    const std::string key = "model_input_names";
    if (!settings_.has(key)) return kind() == Kind::unknown ? std::nullopt : std::optional(kind() == Kind::bert);
    const nlohmann::json& names = settings_.at(key);
    settings_.check(key, names.is_array(), "a list");
    return std::find(names.begin(), names.end(), "token_type_ids") != names.end();
  }

  [[noreturn]] void refuse_class() const {
    const Config& owner = class_owner();
    const std::string name = owner.text("tokenizer_class", "");
    throw FileError(concat(owner.file(), ": 'tokenizer_class' is ",
                           name.empty() ? "by default that of " + excerpt(model_type()) : excerpt(name),
                           ", but must be BertTokenizer, DistilBertTokenizer or TokenizersBackend for WordPiece, and "
                           "GPT2Tokenizer, RobertaTokenizer, Qwen2Tokenizer or TokenizersBackend for byte-level BPE"));
  }

 protected:
  /// BERT's and DistilBERT's classes build their own tokenizer around a vocabulary, and only BERT's gives token types.
  /// The generic class runs tokenizer.json as it stands.
  enum class Kind { bert, distilbert, byte_pairs, generic, unknown };

  /// The values of `model_type` whose tokenizer is BERT's by default, and those that have a WordPiece class of their
  /// own.
  static constexpr const char* types_with_berts_class =
      "bert bros convbert distilbert electra ernie layoutlm megatron-bert mobilebert nezha nomic_bert qdqbert "
      "squeezebert";
  static constexpr const char* types_with_other_classes =
      "bert-japanese funnel layoutlmv2 mpnet prophetnet roc_bert roformer splinter tapas";

  /// Settings that concern files, decoding, padding or truncation. deept refuses a sentence that is too long.
  static constexpr const char* inert_keys =
      "backend clean_up_tokenization_spaces full_tokenizer_file is_local local_files_only max_len max_length "
      "model_max_length name_or_path pad_to_multiple_of pad_token_type_id padding padding_side processor_class "
      "special_tokens_map_file stride tokenizer_file truncation truncation_side truncation_strategy use_fast";

  /// Throws unless the model has a vector for each of the `size` ids in `file`.
  void require_within_model(const std::string& file, std::size_t size) const {
    const Index most = vocabulary_size(model_);
    require_in(file, std::cmp_less_equal(size, most), "has ", size, " tokens, more than the model's ", most);
  }

  bool has_file(const char* name) const { return !is_absent(folder_ / name); }
  Config optional_file(const char* name) const { return Config::optional(folder_ / name); }

  std::string model_type() const { return model_.text("model_type", "bert"); }
  const Config& class_owner() const { return settings_.text("tokenizer_class", "").empty() ? model_ : settings_; }

  Kind kind() const {
    std::string name = class_owner().text("tokenizer_class", "");
    if (name.empty()) {
      if (is_among(model_type(), types_with_other_classes)) return Kind::unknown;
      if (is_among(model_type(), "gpt2 roberta qwen2")) return Kind::byte_pairs;
      return is_among(model_type(), types_with_berts_class) || !has_file("tokenizer.json") ? Kind::bert : Kind::generic;
    }
    if (is_among(name, "TokenizersBackend PreTrainedTokenizerFast")) return Kind::generic;
    if (name.ends_with("Fast")) name.erase(name.rfind("Fast"));
    if (is_among(name, "BertTokenizer ElectraTokenizer MobileBertTokenizer SqueezeBertTokenizer")) return Kind::bert;
    if (is_among(name, "GPT2Tokenizer RobertaTokenizer Qwen2Tokenizer")) return Kind::byte_pairs;
    return name == "DistilBertTokenizer" ? Kind::distilbert : Kind::unknown;
  }

  std::filesystem::path folder_;
  const Config& model_;
  Config settings_;
};

}  // namespace deept::detail
