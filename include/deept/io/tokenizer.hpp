#pragma once

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/files/unicode.hpp>
#include <deept/io/folders/vocabulary.hpp>

namespace deept {

/// What a tokenizer does to letters. An uncased model usually has both done, and a cased one neither.
struct Casing {
  bool lowercase = true;
  bool strip_accents = true;

  friend bool operator==(const Casing&, const Casing&) = default;
};

namespace detail {

inline constexpr std::array special_tokens{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"};

inline bool is_special_token(const std::string& token) { return std::ranges::count(special_tokens, token) > 0; }

inline bool is_bert_space(utf8proc_int32_t code) {
  const auto category = utf8proc_category(code);
  return code == '\t' || code == '\n' || code == '\r' || category == UTF8PROC_CATEGORY_ZS ||
         category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

inline bool is_bert_control(utf8proc_int32_t code) {
  const auto category = utf8proc_category(code);
  return code == 0xFFFD || category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
         category == UTF8PROC_CATEGORY_CO;
}

/// Unicode's punctuation, and every ASCII symbol.
inline bool is_bert_punctuation(utf8proc_int32_t code) {
  const char group = utf8proc_category_string(code)[0];
  return group == 'P' || (group == 'S' && code < 128);
}

/// Extension E starts at U+2B820, but Hugging Face's `tokenizers` starts it at U+2B920, and models learn from that.
inline bool is_bert_ideograph(utf8proc_int32_t code) {
  const auto in = [code](utf8proc_int32_t first, utf8proc_int32_t last) { return first <= code && code <= last; };
  return in(0x3400, 0x4DBF) || in(0x4E00, 0x9FFF) || in(0xF900, 0xFAFF) || in(0x20000, 0x2A6DF) ||
         in(0x2A700, 0x2B81F) || in(0x2B920, 0x2CEAF) || in(0x2F800, 0x2FA1F);
}

/// Drops control characters, makes all white space ' ', and puts spaces around ideographs.
inline std::string bert_clean(std::string_view text) {
  std::string clean;
  while (!text.empty()) {
    const utf8proc_int32_t code = pop_code_point(text);
    if (is_bert_space(code)) {
      clean += ' ';
    } else if (is_bert_ideograph(code)) {
      clean += ' ';
      append_utf8(clean, code);
      clean += ' ';
    } else if (!is_bert_control(code)) {
      append_utf8(clean, code);
    }
  }
  return clean;
}

/// Appends the words of `text`: what lies between spaces, with each punctuation mark on its own.
inline void append_bert_words(std::vector<std::string>& words, std::string_view text, Casing casing) {
  std::string clean = bert_clean(text);
  if (casing.strip_accents) clean = map_unicode(clean, UTF8PROC_DECOMPOSE);
  bool in_word = false;
  for (std::string_view rest = clean; !rest.empty();) {
    const utf8proc_int32_t code = pop_code_point(rest);
    if (casing.strip_accents && utf8proc_category(code) == UTF8PROC_CATEGORY_MN) continue;
    if (code == ' ') {
      in_word = false;
      continue;
    }
    const bool punctuation = is_bert_punctuation(code);
    if (punctuation || !in_word) words.emplace_back();
    append_utf8(words.back(), casing.lowercase ? utf8proc_tolower(code) : code);
    if (casing.lowercase && code == 0x130) append_utf8(words.back(), 0x307);  // a dotted capital I keeps its dot
    in_word = !punctuation;
  }
}

}  // namespace detail

/// BERT's tokenizer, as in Hugging Face's `tokenizers`. Threads may share a const object.
class WordPieceTokenizer {
 public:
  using Vocabulary = detail::Vocabulary;

  /// From each token's id. Throws `ArgumentError` if [UNK] is missing.
  explicit WordPieceTokenizer(Vocabulary ids, Casing casing = {}) : ids_(std::move(ids)), casing_(casing) {
    detail::require(ids_.contains(unknown), "WordPieceTokenizer: ids has no ", unknown);
    for (const auto& token : ids_) size_ = std::max(size_, token.second + 1);
    for (const char* token : detail::special_tokens) {
      if (ids_.contains(token)) whole_.insert(token);
    }
  }

  /// Reads one token a line, ids counting from 0. Throws `FileError`, for instance if [UNK] is missing.
  static WordPieceTokenizer read(const std::filesystem::path& vocab_txt, Casing casing = {}) {
    return WordPieceTokenizer(detail::read_vocabulary(vocab_txt), casing);
  }

  /// Says which of [PAD], [UNK], [CLS], [SEP] and [MASK] stay whole in a text, and throws `ArgumentError` for any
  /// other token. At first they are those in the vocabulary.
  void keep_whole(std::set<std::string> tokens) {
    for (const std::string& token : tokens)
      detail::require(detail::is_special_token(token), "keep_whole: ", token, " is not one of BERT's special tokens");
    whole_ = std::move(tokens);
  }
  const std::set<std::string>& whole_tokens() const { return whole_; }

  /// The word pieces of `text`, without [CLS] and [SEP]. Throws `ArgumentError` if it is not UTF-8, or holds a token
  /// that stays whole and has no id.
  std::vector<std::string> tokenize(std::string_view text) const {
    std::vector<std::string> pieces;
    for (const std::string& word : words(text)) {
      const std::vector<std::string> more = split_word(word);
      pieces.insert(pieces.end(), more.begin(), more.end());
    }
    return pieces;
  }

  /// The normalised words that `tokenize` cuts into pieces. A special token such as [MASK] is one word.
  std::vector<std::string> words(std::string_view text) const {
    detail::require(detail::is_utf8(text), "WordPieceTokenizer: the text is not valid UTF-8");
    std::vector<std::string> result;
    std::size_t done = 0;
    for (std::size_t at = text.find('['); at != std::string_view::npos; at = text.find('[', at + 1)) {
      for (const std::string& special : whole_) {
        if (!text.substr(at).starts_with(special)) continue;
        detail::require(ids_.contains(special), "the text holds the special token ", special,
                        ", which the vocabulary lacks");
        detail::append_bert_words(result, text.substr(done, at - done), casing_);
        result.emplace_back(special);
        done = at + special.size();
      }
    }
    detail::append_bert_words(result, text.substr(done), casing_);
    return result;
  }

  /// The id of `token`, spelled exactly as in the vocabulary.
  std::optional<std::size_t> find(const std::string& token) const {
    const auto found = ids_.find(token);
    if (found == ids_.end()) return std::nullopt;
    return found->second;
  }

  /// The id of `token`, or that of [UNK] if the vocabulary lacks it.
  std::size_t id(const std::string& token) const { return find(token).value_or(ids_.at(unknown)); }

  const Vocabulary& vocabulary() const { return ids_; }
  Casing casing() const { return casing_; }

  /// One more than the largest id.
  std::size_t size() const { return size_; }

 private:
  static constexpr const char* unknown = "[UNK]";
  static constexpr std::size_t max_word_characters = 100;

  /// Longest match first. A word that is too long or cannot be spelled becomes one [UNK].
  std::vector<std::string> split_word(const std::string& word) const {
    std::vector<std::size_t> cuts{0};
    for (std::string_view rest = word; !rest.empty(); cuts.push_back(word.size() - rest.size())) {
      if (cuts.size() > max_word_characters) return {unknown};
      detail::pop_code_point(rest);
    }
    std::vector<std::string> pieces;
    for (std::size_t begin = 0, end = 0; begin + 1 < cuts.size(); begin = end) {
      std::string piece;
      for (end = cuts.size() - 1; end > begin; --end) {
        piece.assign(begin > 0 ? "##" : "").append(word, cuts[begin], cuts[end] - cuts[begin]);
        if (ids_.contains(piece)) break;
      }
      if (end == begin) return {unknown};
      pieces.push_back(std::move(piece));
    }
    return pieces;
  }

  Vocabulary ids_;
  std::set<std::string> whole_;
  std::size_t size_ = 0;
  Casing casing_;
};

}  // namespace deept
