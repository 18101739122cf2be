#pragma once

#include <algorithm>
#include <map>

#include <deept/io/sentences.hpp>
#include <deept/io/tokenizer.hpp>

#include "input.hpp"

namespace runtime {

/// Turns a sentence into tokens and embeddings, and its synonyms into the tokens that may replace them.
class SentenceEncoder {
  using Words = std::vector<std::string>;

 public:
  SentenceEncoder(deept::WordPieceTokenizer tokenizer, const InputForm& form, bool with_synonyms)
      : tokenizer_(std::move(tokenizer)), form_(form), with_synonyms_(with_synonyms) {}

  /// Entries are matched as the tokenizer reads them, so "Café" finds "cafe" in an uncased model.
  void use_dictionary(const std::map<std::string, Words>& dictionary) {
    has_dictionary_ = true;
    for (const auto& [word, synonyms] : dictionary) {
      const Words key = tokenizer_.words(word);
      if (key.empty()) continue;
      dictionary_[key].insert(dictionary_[key].end(), synonyms.begin(), synonyms.end());
      longest_key_ = std::max(longest_key_, key.size());
    }
  }

  Input encode(const deept::Sentence& sentence) const {
    Input input{{{1}, {}}};
    Rewordings& all = input.rewordings;
    all.add_word(tokens_of({"[CLS]"}));
    bool matched = append(sentence, input);
    if (!sentence.text_pair.empty()) {
      all.start_second();
      deept::Sentence other;
      other.text = sentence.text_pair;
      matched = append(other, input) || matched;
    }
    if (has_dictionary_ && !matched) input.remark = "the dictionary matches no word of this sentence";
    input.second = all.second_in(all.own_case());
    for (const Swap* word : all.own_case()) {
      for (const Token& token : word->candidates[0]) {
        if (token.text == "[MASK]") input.masks.push_back(std::ssize(input.ids));
        input.tokens.push_back(token.text);
        input.ids.push_back(token.id);
      }
    }
    for (Index position = 1; position + 1 < std::ssize(input.ids); ++position) {
      if (position + 1 != input.second) input.words.push_back(position);
    }
    embed_ids(input, form_);
    return input;
  }

 private:
  Tokens tokens_of(const Words& pieces) const {
    Tokens tokens;
    for (const std::string& piece : pieces) tokens.push_back({piece, static_cast<Index>(tokenizer_.id(piece))});
    return tokens;
  }

  /// Adds one sentence's words and then [SEP]. Returns whether the dictionary has any of them.
  bool append(const deept::Sentence& sentence, Input& input) const {
    const bool as_they_stand = !sentence.tokens.empty();
    const Words words = as_they_stand ? sentence.tokens : tokenizer_.words(sentence.text);
    const Index start = input.rewordings.words();
    for (const std::string& word : words)
      input.rewordings.add_word(tokens_of(as_they_stand ? Words{word} : tokenizer_.tokenize(word)));
    input.rewordings.add_word(tokens_of({"[SEP]"}));

    const auto add = [&](Index first, Index end, const std::string& phrase, const Words& synonyms) {
      for (const std::string& synonym : synonyms) {
        const Words pieces = as_they_stand && tokenizer_.find(synonym) ? Words{synonym} : tokenizer_.tokenize(synonym);
        if (std::ranges::count(pieces, "[UNK]") > 0)
          input.notes.push_back({phrase, synonym, true, "it is not in the vocabulary, so it is read as [UNK]"});
        input.rewordings.add_synonym(start + first, start + end, tokens_of(pieces));
      }
    };
    bool matched = false;
    for (Index first = 0; with_synonyms_ && first < std::ssize(words); ++first) {
      if (first < std::ssize(sentence.synonyms)) add(first, first + 1, words[first], sentence.synonyms[first]);
      Words key;  // an entry such as "well-made" spans several words
      std::string phrase;
      for (Index last = first; last < std::ssize(words) && key.size() < longest_key_; ++last) {
        for (std::string& part : tokenizer_.words(words[last])) key.push_back(std::move(part));
        phrase += (last > first ? " " : "") + words[last];
        const auto entry = dictionary_.find(key);
        if (entry != dictionary_.end()) add(first, last + 1, phrase, entry->second);
        matched = matched || entry != dictionary_.end();
      }
    }
    return matched;
  }

  deept::WordPieceTokenizer tokenizer_;
  const InputForm& form_;
  bool with_synonyms_;
  bool has_dictionary_ = false;
  std::map<Words, Words> dictionary_;
  std::size_t longest_key_ = 0;
};

}  // namespace runtime
