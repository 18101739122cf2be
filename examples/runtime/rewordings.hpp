#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <deept/backend/backend.hpp>

namespace runtime {

using deept::Index;

struct Token {
  std::string text;
  Index id;

  bool operator==(const Token& other) const { return id == other.id; }
};

using Tokens = std::vector<Token>;

/// What may stand in place of some neighbouring words, all of it equally many tokens long.
struct Swap {
  Index first;  ///< the first of the words
  Index end;    ///< the word after them
  std::vector<Tokens> candidates;

  Index length() const { return std::ssize(candidates[0]); }
};

/// Every sentence that synonyms can make of one. A synonym of another length moves all later tokens, so the sentences
/// fall into cases, within each of which every token keeps its position.
class Rewordings {
 public:
  /// Swaps that follow one another from the first word to the last.
  using Case = std::vector<const Swap*>;

  /// Appends a word of the sentence itself. [CLS] and [SEP] count as words.
  void add_word(Tokens tokens);
  /// The words that follow are the second sentence of a pair.
  void start_second() { second_ = words(); }
  /// Lets `tokens` replace the words from `first` up to `end`.
  void add_synonym(Index first, Index end, Tokens tokens);

  Index words() const { return std::ssize(swaps_); }
  /// Those that start at `word`. The first has the word itself as its first candidate.
  const std::vector<Swap>& swaps_at(Index word) const { return swaps_[word]; }
  /// The case that holds the sentence itself.
  Case own_case() const;
  /// The token at which the second sentence of a pair starts.
  std::optional<Index> second_in(const Case& one) const;

  /// How many sentences there are, in decimal digits.
  std::string count() const;
  bool has_one_case() const;
  /// Visits the cases, the sentence's own first, until `visit` returns false. Returns whether it came to the last.
  bool for_each_case(const std::function<bool(const Case&)>& visit) const;

 private:
  std::vector<std::vector<Swap>> swaps_;
  std::optional<Index> second_;
};

}  // namespace runtime
