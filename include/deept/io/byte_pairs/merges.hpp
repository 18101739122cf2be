#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <queue>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/folders/config.hpp>
#include <deept/io/folders/vocabulary.hpp>

namespace deept::detail {

/// A vocabulary spells each byte as a visible character: its own in Latin-1, or else the next one from U+100 on.
class ByteAlphabet {
 public:
  ByteAlphabet() {
    for (int byte = 0, next = 0x100; byte < 0x100; ++byte) {
      const bool is_visible = ('!' <= byte && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
      codes_[byte] = is_visible ? byte : next++;
      bytes_[codes_[byte]] = static_cast<char>(byte);
    }
  }

  std::string spelling(std::string_view bytes) const {
    std::string text;
    for (const unsigned char byte : bytes) append_utf8(text, codes_[byte]);
    return text;
  }

  /// A token with some other character stands for itself.
  std::string bytes(const std::string& token) const {
    std::string all;
    for (std::string_view rest = token; !rest.empty();) {
      const auto byte = bytes_.find(pop_code_point(rest));
      if (byte == bytes_.end()) return token;
      all += byte->second;
    }
    return all;
  }

 private:
  std::array<utf8proc_int32_t, 0x100> codes_{};
  std::map<utf8proc_int32_t, char> bytes_;
};

/// The `model` of a tokenizer.json, which joins a word's bytes into tokens.
class Merges {
 public:
  explicit Merges(const Config& model) {
    model.only("type", "BPE");
    // A byte without a token is refused, so the settings for that case have no effect.
    model.only_keys(
        "type vocab merges ignore_merges dropout continuing_subword_prefix end_of_word_suffix unk_token fuse_unk "
        "byte_fallback");
    model.only("dropout", 0);
    for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"}) model.only(key, "");
    takes_whole_words_ = model.flag("ignore_merges", false);
    ids_ = vocabulary_in(model);
    require_in(model.file(), model.at("merges").is_array(), "'merges' must be a list");
    Index rank = 0;
    for (const nlohmann::json& merge : model.at("merges")) {
      const auto [left, right] = halves_of(merge);
      const auto first = find(left), second = find(right), joined = find(left + right);
      if (!first || !second || !joined)
        require_in(model.file(), false, "'merges' has ", excerpt(merge.dump()), ", which joins no two tokens into one");
      merges_[{*first, *second}] = {rank++, *joined};
    }
  }

  const Vocabulary& vocabulary() const { return ids_; }
  std::string bytes_of(const std::string& token) const { return alphabet_.bytes(token); }

  std::optional<Index> find(const std::string& token) const {
    const auto found = ids_.find(token);
    return found == ids_.end() ? std::nullopt : std::optional<Index>(found->second);
  }

  /// Joins the pair of the least rank, and of those the leftmost, until none is left.
  void append_ids(std::vector<Index>& ids, const std::string& word) const {
    if (const auto whole = find(alphabet_.spelling(word)); whole && takes_whole_words_) return ids.push_back(*whole);
    std::map<std::size_t, Index> tokens;  // by their first byte
    for (std::size_t at = 0; at < word.size(); ++at) {
      const auto id = find(alphabet_.spelling(word.substr(at, 1)));
      require(id.has_value(), "the text holds the byte ", word[at] & 0xFF, ", which the vocabulary lacks");
      tokens[at] = *id;
    }
    const auto merge_at = [&](std::size_t at) -> const Merge* {
      const auto left = tokens.find(at), right = tokens.upper_bound(at);
      if (left == tokens.end() || right == tokens.end()) return nullptr;
      const auto found = merges_.find({left->second, right->second});
      return found == merges_.end() ? nullptr : &found->second;
    };
    using Offer = std::pair<Index, std::size_t>;  // a rank and a place
    std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
    const auto offer = [&](std::size_t at) {
      if (const Merge* merge = merge_at(at)) offers.emplace(merge->rank, at);
    };
    for (std::size_t at = 0; at < word.size(); ++at) offer(at);
    while (!offers.empty()) {
      const auto [rank, at] = offers.top();
      offers.pop();
      const Merge* merge = merge_at(at);
      if (merge == nullptr || merge->rank != rank) continue;  // a neighbour has been joined since
      tokens[at] = merge->id;
      tokens.erase(tokens.upper_bound(at));
      if (at > 0) offer(std::prev(tokens.find(at))->first);
      offer(at);
    }
    for (const auto& token : tokens) ids.push_back(token.second);
  }

 private:
  struct Merge {
    Index rank;
    Index id;
  };

  /// A merge is saved as "a b" or as ["a", "b"]. Anything else gives empty halves.
  static std::pair<std::string, std::string> halves_of(const nlohmann::json& merge) {
    if (merge.is_array() && merge.size() == 2 && merge[0].is_string() && merge[1].is_string())
      return {merge[0].get<std::string>(), merge[1].get<std::string>()};
    const std::string text = merge.is_string() ? merge.get<std::string>() : "";
    const std::size_t space = text.find(' ');
    if (space == std::string::npos) return {};
    return {text.substr(0, space), text.substr(space + 1)};
  }

  ByteAlphabet alphabet_;
  Vocabulary ids_;
  std::map<std::pair<Index, Index>, Merge> merges_;
  bool takes_whole_words_;
};

}  // namespace deept::detail
