#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <deept/io/tables/columns.hpp>

namespace deept {

/// One row of a text data set. It has a `text`, `tokens` or both, unless it has an `error`.
struct Sentence {
  std::string text;
  std::string text_pair;                           ///< The second sentence, if the row is a pair.
  std::vector<std::string> tokens;                 ///< To be looked up in the vocabulary as they stand.
  std::vector<std::vector<std::string>> synonyms;  ///< One list a token, or empty if the row gives none.
  std::optional<std::string> label;                ///< For `parse_label`.
  std::size_t line = 0;                            ///< Where the row starts, from 1.
  std::string error;                               ///< File, line and cause, if the row is bad.
};

namespace detail {

/// One format of text data set.
class SentenceSource {
 public:
  virtual ~SentenceSource() = default;

  virtual std::size_t size() const = 0;
  virtual Sentence at(std::size_t index) const = 0;
  virtual bool has_synonyms() const { return false; }
  virtual std::optional<std::string> possible_labels() const = 0;
};

/// Which of some columns or keys hold the text, and the second of a pair.
struct TextPlaces {
  std::optional<std::size_t> first;
  std::optional<std::size_t> second;
};

inline TextPlaces find_texts(const std::vector<std::string>& names, const std::string& where) {
  TextPlaces places{find_name(names, {"sentence", "text"}, where),
                    find_name(names, {"sentence_pair", "text_pair"}, where)};
  if (const auto question = find_name(names, {"question"}, where); question && places.first && !places.second)
    places = {question, places.first};
  for (const auto& [first, second] : {std::pair{"sentence1", "sentence2"},
                                      {"text1", "text2"},
                                      {"text_a", "text_b"},
                                      {"premise", "hypothesis"},
                                      {"question1", "question2"}}) {
    const TextPlaces pair{find_name(names, {first}, where), find_name(names, {second}, where)};
    if (!pair.first || !pair.second) continue;
    if (places.first)
      throw FileError(concat(where, ": has both ", excerpt(names[*places.first]), " and '", first, "'; keep one"));
    places = pair;
  }
  return places;
}

/// What `parse(where)` makes of a row, or its `FileError` as the row's `error`.
template <class Parse>
Sentence sentence_or_error(const std::string& file, std::size_t line, Parse parse) {
  Sentence sentence;
  try {
    sentence = parse(at_line(file, line));
  } catch (const FileError& error) {
    sentence.error = error.what();
  }
  sentence.line = line;
  return sentence;
}

}  // namespace detail
}  // namespace deept
