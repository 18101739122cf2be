#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <deept/io/sentences.hpp>
#include <deept/io/tokenizer.hpp>

#include "fail.hpp"
#include "inputs.hpp"

namespace cli {

/// Turns a sentence into tokens and embeddings, and its synonyms into the tokens that may replace them.
class SentenceEncoder {
  using Words = std::vector<std::string>;

 public:
  SentenceEncoder(deept::WordPieceTokenizer tokenizer, const InputForm& form, bool with_synonyms)
      : tokenizer_(std::move(tokenizer)), form_(form), with_synonyms_(with_synonyms) {}

  /// Entries are matched as the tokenizer reads them, so "Café" finds "cafe" in an uncased model.
  void use_dictionary(const std::map<std::string, Words>& dictionary) {
    for (const auto& [word, synonyms] : dictionary) {
      const Words key = tokenizer_.words(word);
      if (key.empty()) continue;
      dictionary_[key].insert(dictionary_[key].end(), synonyms.begin(), synonyms.end());
      longest_key_ = std::max(longest_key_, key.size());
    }
  }

  Input encode(const deept::Sentence& sentence) const {
    std::vector<Words> tokens{{"[CLS]"}};
    std::vector<SynonymNote> notes;
    append(sentence, tokens, notes);
    std::optional<Index> second;
    if (!sentence.text_pair.empty()) {
      second = std::ssize(tokens);
      deept::Sentence other;
      other.text = sentence.text_pair;
      append(other, tokens, notes);
    }

    std::vector<std::vector<Index>> ids;
    for (const Words& choices : tokens) {
      auto& row = ids.emplace_back();
      for (const std::string& token : choices) row.push_back(static_cast<Index>(tokenizer_.id(token)));
    }
    deept::Substitutions set = form_.embed(ids, second);
    Values values{{set.rows(), set.columns()}, {}};
    for (const auto& row : set.candidates())
      values.numbers.insert(values.numbers.end(), row.row(0).begin(), row.row(0).end());
    std::vector<Index> own;
    for (const auto& choices : ids) own.push_back(choices[0]);
    return {std::move(values), std::nullopt, std::move(tokens), std::move(set), std::move(notes), second, own};
  }

 private:
  /// Adds what may stand at each position of one sentence, and then [SEP].
  void append(const deept::Sentence& sentence, std::vector<Words>& tokens, std::vector<SynonymNote>& notes) const {
    const bool as_they_stand = !sentence.tokens.empty();
    const Words words = as_they_stand ? sentence.tokens : tokenizer_.words(sentence.text);
    for (std::size_t i = 0; i < words.size(); ++i) {
      const Words pieces = as_they_stand ? Words{words[i]} : tokenizer_.tokenize(words[i]);
      for (const std::string& piece : pieces) tokens.push_back({piece});
      if (!with_synonyms_) continue;
      Words synonyms = i < sentence.synonyms.size() ? sentence.synonyms[i] : Words{};
      const Words& more = look_up(tokenizer_.words(words[i]));
      synonyms.insert(synonyms.end(), more.begin(), more.end());
      for (const std::string& synonym : synonyms) {
        if (pieces.size() == 1) {
          add_synonym(words[i], synonym, as_they_stand, tokens.back(), notes);
        } else {
          notes.push_back({words[i], synonym, false, "the word is " + std::to_string(pieces.size()) + " word pieces"});
        }
      }
      note_phrases(words, i, notes);
    }
    tokens.push_back({"[SEP]"});
  }

  const Words& look_up(const Words& key) const {
    static const Words none;
    const auto found = dictionary_.find(key);
    return found == dictionary_.end() ? none : found->second;
  }

  /// A synonym of another length would shift every later position, so no region covers it.
  void add_synonym(const std::string& word, const std::string& synonym, bool as_it_stands, Words& choices,
                   std::vector<SynonymNote>& notes) const {
    const Words pieces = as_it_stands && tokenizer_.find(synonym) ? Words{synonym} : tokenizer_.tokenize(synonym);
    if (pieces.size() != 1)
      return notes.push_back({word, synonym, false, "it is " + std::to_string(pieces.size()) + " word pieces"});
    if (pieces[0] == "[UNK]")
      notes.push_back({word, synonym, true, "it is not in the vocabulary, so it is read as [UNK]"});
    const auto same = [&](const std::string& token) { return tokenizer_.id(token) == tokenizer_.id(pieces[0]); };
    if (std::none_of(choices.begin(), choices.end(), same)) choices.push_back(pieces[0]);
  }

  /// Dictionary entries such as "well-made" that span several of the sentence's words, from word `first` on.
  void note_phrases(const Words& words, std::size_t first, std::vector<SynonymNote>& notes) const {
    Words key = tokenizer_.words(words[first]);
    std::string phrase = words[first];
    for (std::size_t i = first + 1; i < words.size() && key.size() < longest_key_; ++i) {
      for (std::string& part : tokenizer_.words(words[i])) key.push_back(std::move(part));
      phrase += " " + words[i];
      for (const std::string& synonym : look_up(key))
        notes.push_back({phrase, synonym, false, "the entry spans several tokens"});
    }
  }

  deept::WordPieceTokenizer tokenizer_;
  const InputForm& form_;
  bool with_synonyms_;
  std::map<Words, Words> dictionary_;
  std::size_t longest_key_ = 0;
};

}  // namespace cli
