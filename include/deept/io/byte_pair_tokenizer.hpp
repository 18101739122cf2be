#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/byte_pairs/added_tokens.hpp>
#include <deept/io/byte_pairs/merges.hpp>
#include <deept/io/byte_pairs/post_processor.hpp>
#include <deept/io/byte_pairs/pre_tokenizer.hpp>

namespace deept {

/// A sentence or a pair, as a model takes it.
struct Encoding {
  std::vector<Index> ids;
  std::vector<Index> words;     ///< the positions that come from the text, and that the tokenizer did not put around it
  std::optional<Index> second;  ///< the position at which the second sentence starts
};

/// Byte-level BPE, the tokenizer of GPT-2, RoBERTa, Llama 3 and Qwen2, as in Hugging Face's `tokenizers`. Threads may
/// share a const object.
class BytePairTokenizer {
 public:
  /// From a tokenizer.json, whose padding and truncation are not applied. Throws `FileError` for a setting that is not
  /// implemented.
  static BytePairTokenizer read(const std::filesystem::path& path) { return BytePairTokenizer(detail::Config(path)); }

  /// Throws `ArgumentError` if a text is not UTF-8, or has a byte that the vocabulary lacks.
  Encoding encode(std::string_view text, std::optional<std::string_view> second = std::nullopt) const {
    const detail::Frames::Parts& frame = second ? frames_.pair : frames_.single;
    Encoding all{frame[0], {}, std::nullopt};
    const auto append = [&](std::string_view sentence, const std::vector<Index>& after) {
      for (const Index id : ids_of(sentence)) {
        all.words.push_back(std::ssize(all.ids));
        all.ids.push_back(id);
      }
      all.ids.insert(all.ids.end(), after.begin(), after.end());
    };
    append(text, frame[1]);
    if (!second) return all;
    all.second = std::ssize(all.ids);
    append(*second, frame[2]);
    return all;
  }

  /// What a token stands for, with any space before it, or nothing if no token has this id. A part of a character is
  /// written as bytes, such as `\xF0\x9F`.
  std::string text_of(Index id) const {
    const auto found = bytes_.find(id);
    if (found == bytes_.end()) return "";
    if (detail::is_utf8(found->second)) return found->second;
    constexpr std::string_view digits = "0123456789ABCDEF";
    std::string text;
    for (const unsigned char byte : found->second)
      text += byte < 0x80 ? std::string(1, static_cast<char>(byte))
                          : std::string{'\\', 'x', digits[byte / 16], digits[byte % 16]};
    return text;
  }

  /// One more than the largest id.
  Index size() const { return bytes_.empty() ? 0 : bytes_.rbegin()->first + 1; }

  // For the library's own use.
  explicit BytePairTokenizer(const detail::Config& file)
      : merges_(file.section("model")),
        pre_tokenizer_(file.section("pre_tokenizer")),
        composes_(file.has("normalizer")) {
    file.only_keys("version truncation padding added_tokens normalizer pre_tokenizer post_processor decoder model");
    file.only("normalizer", {{"type", "NFC"}});
    if (file.has("post_processor")) frames_ = detail::frames_of(file.section("post_processor"));
    for (const auto& [token, id] : merges_.vocabulary()) bytes_[static_cast<Index>(id)] = merges_.bytes_of(token);
    if (file.has("added_tokens")) add_tokens(file.sections("added_tokens"));
  }
  const detail::Frames& frames() const { return frames_; }
  /// Whether it puts a space before a text that starts without one: the file's `add_prefix_space`.
  bool adds_space() const { return pre_tokenizer_.adds_space(); }
  const detail::AddedToken* added_token(const std::string& content) const {
    for (const auto* tokens : {&exact_tokens_, &normalised_tokens_}) {
      const auto found = std::ranges::find(*tokens, content, &detail::AddedToken::content);
      if (found != tokens->end()) return &*found;
    }
    return nullptr;
  }

 private:
  /// `tokenizers` numbers them itself, so the file's ids must be those.
  void add_tokens(const std::vector<detail::Config>& all) {
    Index next = std::ssize(merges_.vocabulary());
    for (const detail::Config& settings : all) {
      const detail::AddedToken token(settings, settings.id("id"));
      const Index id = merges_.find(token.content).value_or(next);
      settings.check("id", token.id == id, std::to_string(id));
      settings.check("content", added_token(token.content) == nullptr, "unlike the others");
      settings.check("content", !token.is_normalised || normalised(token.content) == token.content, "normalized");
      next = std::max(next, id + 1);
      bytes_[id] = token.content;
      (token.is_normalised ? normalised_tokens_ : exact_tokens_).push_back(token);
    }
  }

  std::string normalised(const std::string& text) const {
    constexpr auto composed = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    return composes_ ? detail::map_unicode_piece(text, composed) : text;
  }

  std::vector<Index> ids_of(std::string_view text) const {
    detail::require(detail::is_utf8(text), "BytePairTokenizer: the text is not valid UTF-8");
    std::vector<Index> ids;
    for (const detail::TextPart& outer : detail::split_at_tokens(text, exact_tokens_)) {
      if (outer.id) ids.push_back(*outer.id);
      for (const detail::TextPart& inner : detail::split_at_tokens(normalised(outer.text), normalised_tokens_)) {
        if (inner.id) {
          ids.push_back(*inner.id);
        } else {
          for (const std::string& word : pre_tokenizer_.words(inner.text)) merges_.append_ids(ids, word);
        }
      }
    }
    return ids;
  }

  detail::Merges merges_;
  detail::PreTokenizer pre_tokenizer_;
  bool composes_;
  detail::Frames frames_;
  std::vector<detail::AddedToken> exact_tokens_, normalised_tokens_;
  std::map<Index, std::string> bytes_;
};

}  // namespace deept
