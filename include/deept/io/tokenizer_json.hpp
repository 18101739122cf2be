#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <utility>

#include <deept/io/folders/config.hpp>
#include <deept/io/tokenizer.hpp>

namespace deept {
namespace detail {

/// Refuses a `post_processor` that does not make `[CLS] A [SEP]` and `[CLS] A [SEP] B [SEP]`, with type 1 from `B` on.
inline void check_post_processor(const Config& processor, const WordPieceTokenizer& tokenizer) {
  using nlohmann::json;
  if (processor.text("type", "") == "BertProcessing") {
    processor.only("cls", json::array({"[CLS]", tokenizer.id("[CLS]")}));
    processor.only("sep", json::array({"[SEP]", tokenizer.id("[SEP]")}));
    return;
  }
  processor.check("type", processor.at("type") == "TemplateProcessing", "TemplateProcessing or BertProcessing");
  const auto piece = [](const std::string& id, int type) {
    return json{{id.size() > 1 ? "SpecialToken" : "Sequence", {{"id", id}, {"type_id", type}}}};
  };
  json pieces = json::array({piece("[CLS]", 0), piece("A", 0), piece("[SEP]", 0)});
  processor.only("single", pieces);
  pieces.push_back(piece("B", 1));
  pieces.push_back(piece("[SEP]", 1));
  processor.only("pair", pieces);
  for (const char* token : {"[CLS]", "[SEP]"})
    processor.section("special_tokens").section(token).only("ids", json::array({tokenizer.id(token)}));
}

/// A token, which Hugging Face saves as a string or as an object.
inline nlohmann::json token_content(const nlohmann::json& token) {
  return token.contains("content") ? token["content"] : token;
}

/// Whether a token that was saved as an object is found by its exact spelling, wherever that stands. Unless it says
/// otherwise, one that is not `special` is looked for after the text has been normalised.
inline bool is_matched_exactly(const nlohmann::json& token, bool special = false) {
  const auto flag = [&](const char* name, bool fallback) {
    return token.contains(name) ? token[name] != false : fallback;
  };
  return !flag("normalized", !special && !flag("special", false)) && !flag("single_word", false);
}

/// The spelling of an added token. Refuses it unless it is one of BERT's own, under `id`, and is matched exactly.
inline std::string added_token(const Config& owner, const std::string& key, const nlohmann::json& token,
                               const std::string& id, const WordPieceTokenizer& tokenizer) {
  const nlohmann::json content = token_content(token);
  std::string spelling = content.is_string() ? content.get<std::string>() : "";
  const auto place = tokenizer.find(spelling);
  owner.check(key, is_special_token(spelling) && place && std::to_string(*place) == id && is_matched_exactly(token),
              "BERT's own special tokens, under their ids in the vocabulary, and neither normalized nor single_word");
  return spelling;
}

/// As `read_tokenizer_json`.
inline WordPieceTokenizer tokenizer_from(const Config& file) {
  const Config model = file.section("model"), normalizer = file.section("normalizer");
  model.only("type", "WordPiece");
  model.only("unk_token", "[UNK]");
  model.only("continuing_subword_prefix", "##");
  model.only("max_input_chars_per_word", 100);
  normalizer.check("type", normalizer.at("type") == "BertNormalizer", "BertNormalizer");
  normalizer.only("clean_text", true);
  normalizer.only("handle_chinese_chars", true);
  file.check("pre_tokenizer", file.section("pre_tokenizer").at("type") == "BertPreTokenizer", "a BertPreTokenizer");

  Vocabulary ids = vocabulary_in(model);
  model.check("vocab", ids.contains("[UNK]"), "an object from tokens to ids, with [UNK]");
  const bool lowercase = normalizer.flag("lowercase", true);
  WordPieceTokenizer tokenizer(std::move(ids), {lowercase, normalizer.flag("strip_accents", lowercase)});

  check_post_processor(file.section("post_processor"), tokenizer);
  std::set<std::string> whole;
  for (const auto& token : file.has("added_tokens") ? file.at("added_tokens") : nlohmann::json::array())
    whole.insert(added_token(file, "added_tokens", token, token.contains("id") ? token["id"].dump() : "", tokenizer));
  tokenizer.keep_whole(std::move(whole));
  return tokenizer;
}

}  // namespace detail

/// The tokenizer in a tokenizer.json of Hugging Face's `tokenizers`. Throws `FileError` unless it is BERT's.
/// Its padding and truncation are not applied, and only its `added_tokens` stay whole in a text.
inline WordPieceTokenizer read_tokenizer_json(const std::filesystem::path& path) {
  return detail::tokenizer_from(detail::Config(path));
}

}  // namespace deept
