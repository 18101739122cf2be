#pragma once

#include <string>

#include <deept/io/byte_pair_tokenizer.hpp>
#include <deept/io/folders/tokenizer_class.hpp>
#include <deept/io/tokenizer_json.hpp>

namespace deept::detail {

/// A folder's byte-level BPE. That is its tokenizer.json as it stands, and its other files must agree with that.
/// Every failure is a `FileError` that names the setting.
class BytePairSettings : public TokenizerClass {
 public:
  using TokenizerClass::TokenizerClass;

  bool has_merges() const {
    return saved_.exists() ? saved_.has("model") && saved_.at("model").contains("merges") : has_file("merges.txt");
  }

  BytePairTokenizer tokenizer() const {
    require_in(folder_.string(), saved_.exists(),
               "has merges.txt but no tokenizer.json. To write one, run this in that folder: python -c \"from "
               "transformers import AutoTokenizer as T; T.from_pretrained('.').save_pretrained('.')\"");
    BytePairTokenizer tokenizer(saved_);
    if (kind() != Kind::byte_pairs && kind() != Kind::generic) refuse_class();
    require_within_model(saved_.file(), tokenizer.size());
    settings_.only_keys(
        concat(token_keys, " ", inert_keys,
               " tokenizer_class added_tokens_decoder model_input_names split_special_tokens "
               "add_prefix_space add_bos_token add_eos_token chat_template errors trim_offsets vocab_size"));
    settings_.only("split_special_tokens", false);
    settings_.check("model_input_names", gives_token_types() == false, "without token_type_ids");
    require_agreement("add_prefix_space", tokenizer.adds_space());
    require_agreement("add_bos_token", !tokenizer.frames().single.front().empty());
    require_agreement("add_eos_token", !tokenizer.frames().single.back().empty());
    // RoBERTa's class puts its two tokens around a text, whatever the file says.
    const std::string name = class_owner().text("tokenizer_class", model_type() == "roberta" ? "Roberta" : "");
    saved_.check("post_processor", !name.starts_with("Roberta") || tokenizer.frames().are_robertas(), "RoBERTa's");
    const Config map = optional_file("special_tokens_map.json");
    map.only_keys(token_keys);
    for (const Config* file : {&settings_, &map}) check_roles(*file, tokenizer);
    check_added_tokens(tokenizer);
    return tokenizer;
  }

 private:
  static constexpr const char* token_keys =
      "bos_token eos_token unk_token sep_token pad_token cls_token mask_token additional_special_tokens "
      "extra_special_tokens model_specific_special_tokens";

  void require_agreement(const std::string& key, bool saved) const {
    settings_.check(key, settings_.flag(key, saved) == saved,
                    concat(saved ? "true" : "false", ", as in tokenizer.json"));
  }

  /// Hugging Face adds any token that has a role, if tokenizer.json does not.
  static void check_roles(const Config& file, const BytePairTokenizer& tokenizer) {
    for (const std::string& key : file.keys()) {
      if (!is_among(key, token_keys)) continue;
      for (const auto& token : key.ends_with("tokens") ? file.at(key) : nlohmann::json::array({file.at(key)})) {
        const nlohmann::json content = token_content(token);
        file.check(key, content.is_string() && tokenizer.added_token(content.get<std::string>()) != nullptr,
                   "among the added_tokens of tokenizer.json");
      }
    }
  }

  void check_added_tokens(const BytePairTokenizer& tokenizer) const {
    constexpr const char* same = "as in the added_tokens of tokenizer.json";
    const Config added = optional_file("added_tokens.json");
    for (const std::string& content : added.keys()) {
      const AddedToken* saved = tokenizer.added_token(content);
      added.check(content, saved != nullptr && saved->id == added.id(content), same);
    }
    if (!settings_.has("added_tokens_decoder")) return;
    const Config list = settings_.section("added_tokens_decoder");
    for (const std::string& id : list.keys()) {
      const Config token = list.section(id);
      const AddedToken* saved = tokenizer.added_token(token.text("content", ""));
      list.check(id, saved != nullptr && std::to_string(saved->id) == id && AddedToken(token, saved->id) == *saved,
                 same);
    }
  }

  Config saved_ = optional_file("tokenizer.json");
};

}  // namespace deept::detail
