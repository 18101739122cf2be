#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <deept/io/folders/tokenizer_class.hpp>
#include <deept/io/tokenizer_json.hpp>

namespace deept::detail {

/// What `AutoTokenizer` of transformers 5 makes of a folder. Every failure is a `FileError` that names the setting.
class TokenizerSettings : public TokenizerClass {
 public:
  using TokenizerClass::TokenizerClass;

  WordPieceTokenizer tokenizer() const {
    if (kind() == Kind::unknown || kind() == Kind::byte_pairs) refuse_class();
    check_settings();
    const bool has_json = kind() == Kind::generic || has_file("tokenizer.json");
    const std::string file = (folder_ / (has_json ? "tokenizer.json" : "vocab.txt")).string();
    require_in(folder_.string(), has_json || has_file("vocab.txt"), "has neither tokenizer.json nor vocab.txt");
    const Config saved = has_json ? Config(file) : optional_file("tokenizer.json");
    WordPieceTokenizer tokenizer = has_json ? tokenizer_from(saved) : from_vocabulary(file);
    require_in(file, kind() == Kind::generic || tokenizer.casing() == casing(),
               "its normalizer differs from 'do_lower_case' (true by default) or 'strip_accents' in "
               "tokenizer_config.json; set those to what the model was trained with");
    for (const char* token : {"[CLS]", "[SEP]"}) require_in(file, tokenizer.find(token).has_value(), "has no ", token);
    require_within_model(file, tokenizer.size());
    tokenizer.keep_whole(whole_tokens(tokenizer, saved));
    return tokenizer;
  }

 private:
  struct Role {
    const char *key, *token;
    bool needed;  ///< by a tokenizer that BERT's class builds
  };
  static constexpr std::array<Role, 5> roles{{{"pad_token", "[PAD]", false},
                                              {"unk_token", "[UNK]", true},
                                              {"cls_token", "[CLS]", true},
                                              {"sep_token", "[SEP]", true},
                                              {"mask_token", "[MASK]", false}}};
  static constexpr const char* token_keys =
      "pad_token unk_token cls_token sep_token mask_token additional_special_tokens extra_special_tokens";

  Casing casing() const {
    const bool lowercase = settings_.flag("do_lower_case", true);
    return {lowercase, settings_.flag("strip_accents", lowercase)};
  }

  /// Hugging Face takes a byte-order mark for a part of the first token, which no text then matches.
  WordPieceTokenizer from_vocabulary(const std::string& file) const {
    Vocabulary ids = read_vocabulary(file);
    if (read_bytes(file, max_vocabulary_bytes).starts_with("\xEF\xBB\xBF"))
      std::erase_if(ids, [](const auto& entry) { return entry.second == 0; });
    require_in(file, ids.contains("[UNK]"), "Hugging Face does not find [UNK] after a byte-order mark");
    return WordPieceTokenizer(std::move(ids), casing());
  }

  void check_settings() const {
    settings_.only_keys(
        concat(token_keys,
               " do_lower_case strip_accents tokenize_chinese_chars do_basic_tokenize never_split split_special_tokens "
               "tokenizer_class added_tokens_decoder model_specific_special_tokens model_input_names init_inputs ",
               inert_keys));
    check_tokens(settings_);
    settings_.only("split_special_tokens", false);
    if (kind() == Kind::generic) return;
    settings_.only("tokenize_chinese_chars", true);
    settings_.only("do_basic_tokenize", true);
    for (const char* key : {"do_lower_case", "tokenize_chinese_chars"})
      settings_.check(key, !settings_.is_null(key), "true or false");
  }

  /// Refuses special tokens other than BERT's.
  static void check_tokens(const Config& file) {
    for (const char* key : {"init_inputs", "never_split", "additional_special_tokens", "extra_special_tokens",
                            "model_specific_special_tokens"}) {
      if (file.has(key)) file.check(key, file.at(key).empty(), "empty");
    }
    for (const Role& role : roles) {
      if (file.has(role.key)) file.check(role.key, token_content(file.at(role.key)) == role.token, role.token);
    }
  }

  /// The tokens that stay whole in a text: those that some file adds, and those that have a role.
  /// `saved` is tokenizer.json, from which `tokenizer` has its own.
  std::set<std::string> whole_tokens(const WordPieceTokenizer& tokenizer, const Config& saved) const {
    // A list in tokenizer_config.json takes the place of the older files.
    const std::string list = "added_tokens_decoder";
    const bool has_list = settings_.has(list), generic = kind() == Kind::generic;
    std::set<std::string> whole;
    if (saved.exists() && (generic || !has_list)) whole = tokenizer.whole_tokens();
    if (has_list) {
      for (const auto& item : settings_.at(list).items())
        whole.insert(added_token(settings_, list, item.value(), item.key(), tokenizer));
    }
    const Config map = optional_file("special_tokens_map.json"), added = optional_file("added_tokens.json");
    map.only_keys(token_keys);
    check_tokens(map);
    added.only_keys("[PAD] [UNK] [CLS] [SEP] [MASK]");

    for (const Role& role : roles) {
      const bool is_mapped = !has_list && (map.has(role.key) || map.is_null(role.key));
      const Config& owner = is_mapped ? map : settings_;
      const bool is_named = owner.has(role.key), is_off = owner.is_null(role.key);
      owner.check(role.key, !is_off || generic || !role.needed, role.token);
      if (whole.contains(role.token)) continue;
      if (!has_list && added.has(role.token)) {
        added.check(role.token, is_named, concat("left out, or be the '", role.key, "' of tokenizer_config.json"));
      } else if (is_named && owner.at(role.key).is_object()) {
        const nlohmann::json& token = owner.at(role.key);
        owner.check(role.key, is_matched_exactly(token, is_mapped || !token.contains("__type")),
                    "neither normalized nor single_word");
      }
      if (is_named || (!is_off && !generic)) whole.insert(role.token);
      if (generic && !is_named && !is_off && saved.has("padding") && saved.section("padding").has(role.key)) {
        saved.section("padding").only(role.key, role.token);
        whole.insert(role.token);
      }
    }
    return whole;
  }
};

}  // namespace deept::detail
