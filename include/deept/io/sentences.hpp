#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/json.hpp>
#include <deept/io/table.hpp>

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

inline std::optional<std::size_t> find_label(const std::vector<std::string>& names, const std::string& where) {
  const auto found = find_name(names, {"label", "labels"}, where);
  return found ? found
               : find_name(names, {"class", "gold_label", "is_duplicate", "polarity", "sentiment", "target"}, where);
}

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

inline std::vector<std::string> json_words(const nlohmann::json& list, const std::string& what,
                                           const std::string& where) {
  const auto is_string = [](const nlohmann::json& item) { return item.is_string(); };
  require_in(where, list.is_array() && std::all_of(list.begin(), list.end(), is_string), what,
             " must be a list of strings");
  return list.get<std::vector<std::string>>();
}

inline Sentence json_sentence(const nlohmann::json& object, const std::string& where) {
  require_in(where, object.is_object(), "expected one JSON object a line");
  std::vector<std::string> keys;
  for (const auto& item : object.items()) {
    if (!item.value().is_null()) keys.push_back(item.key());
  }
  Sentence sentence;
  const auto text_at = [&](std::size_t key) {
    require_in(where, object[keys[key]].is_string(), "'", keys[key], "' must be a string");
    return std::string(trim(object[keys[key]].get_ref<const std::string&>()));
  };
  const TextPlaces texts = find_texts(keys, where);
  if (texts.first) sentence.text = text_at(*texts.first);
  if (texts.second) sentence.text_pair = text_at(*texts.second);
  require_in(where, !texts.second || !sentence.text_pair.empty(), "the second text is empty");
  if (const auto key = find_name(keys, {"tokens"}, where)) {
    sentence.tokens = json_words(object[keys[*key]], "'tokens'", where);
    require_in(where, !texts.second, "a pair of texts cannot have 'tokens'");
  }
  require_in(where, !sentence.text.empty() || !sentence.tokens.empty(), "has no 'text', 'sentence' or 'tokens'");
  if (const auto key = find_name(keys, {"synonyms"}, where)) {
    const nlohmann::json& lists = object[keys[*key]];
    require_in(where, lists.is_array() && lists.size() == sentence.tokens.size(),
               "'synonyms' must hold one list for each of the ", sentence.tokens.size(), " 'tokens'");
    for (const auto& list : lists) sentence.synonyms.push_back(json_words(list, "each entry of 'synonyms'", where));
  }
  if (const auto key = find_label(keys, where)) {
    const nlohmann::json& label = object[keys[*key]];
    require_in(where, label.is_primitive(), "'", keys[*key], "' must be a number or a name");
    sentence.label = label.is_string() ? label.get<std::string>() : label.dump();
  }
  return sentence;
}

/// Looks at two lines, since the first may be a bad row.
inline bool is_json_lines(std::string_view text) {
  text = trim(text);
  return text.empty() || pop_line(text).starts_with('{') || trim(text).starts_with("{\"");
}

inline std::vector<Sentence> json_lines_sentences(std::string_view text, const std::string& file) {
  std::vector<Sentence> sentences;
  for (std::size_t line = 1; !text.empty(); ++line) {
    const std::string_view row = trim(pop_line(text));
    if (row.empty()) continue;
    sentences.push_back(sentence_or_error(file, line, [&](const std::string& where) {
      if (row.size() > max_row_bytes) throw FileError(where + ": " + row_too_long());
      return json_sentence(parse_json(row, file, line), where);
    }));
  }
  return sentences;
}

struct SentenceColumns {
  std::size_t width;
  std::size_t text;
  std::optional<std::size_t> label;
  std::optional<std::size_t> text_pair = std::nullopt;
};

inline Sentence row_sentence(const Row& row, const SentenceColumns& columns, const std::string& file) {
  return sentence_or_error(file, row.line, [&](const std::string& where) {
    check_row(row, columns.width, where);
    Sentence sentence;
    sentence.text = row.cells[columns.text];
    require_in(where, !sentence.text.empty(), "the text is empty");
    if (columns.text_pair) sentence.text_pair = row.cells[*columns.text_pair];
    require_in(where, !columns.text_pair || !sentence.text_pair.empty(), "the second text is empty");
    if (columns.label && !row.cells[*columns.label].empty()) sentence.label = row.cells[*columns.label];
    return sentence;
  });
}

inline std::vector<Sentence> headed_sentences(Table table, const std::string& file) {
  const Row& head = table.head;
  const std::string where = at_line(file, head.line);
  const TextPlaces texts = find_texts(head.cells, where);
  if (!texts.first) throw FileError(where + ": has a column for the first sentence of a pair, and none for the second");
  const SentenceColumns columns{head.width(), *texts.first, find_label(head.cells, where), texts.second};
  std::vector<Sentence> sentences;
  while (const auto row = table.body.next()) {
    if (row->cells != head.cells) sentences.push_back(row_sentence(*row, columns, file));
  }
  return sentences;
}

/// Yelp polarity counts its two classes from 1, and writes a line break as a backslash and an n. A plain "1"
/// would be misread for a model that names its classes "1" and "2", as Yelp does.
inline void convert_yelp(Sentence& sentence) {
  const auto number = parse_number(sentence.label.value_or(""));
  if (number == 1.0 || number == 2.0) sentence.label = number == 1.0 ? "#0" : "#1";
  std::string text;
  for (const char c : sentence.text) {
    if (c == 'n' && text.ends_with('\\')) {
      text.back() = '\n';
    } else {
      text += c;
    }
  }
  sentence.text = std::move(text);
}

/// Two columns, one of them numbers. Only the numbers can tell whether they count from 0 or from 1.
inline std::vector<Sentence> headless_sentences(std::string_view text, const std::string& file) {
  auto table = find_table(text, [](const Row& row) {
    return row.width() == 2 && parse_number(row.cells[0]).has_value() != parse_number(row.cells[1]).has_value();
  });
  if (!table && pop_line(text).size() > max_row_bytes) throw FileError(at_line(file, 1) + ": " + row_too_long());
  require_in(file, table.has_value(), "its first ", max_header_row,
             " rows hold no header with a column 'sentence' or 'text', and no row of a numeric label and a text");
  const std::size_t label = parse_number(table->head.cells[0]) ? 0 : 1;
  const SentenceColumns columns{2, 1 - label, label};
  std::vector<Sentence> sentences;
  for (const Row& row : table->above) {
    const bool is_title = row.problem.empty() && row.width() == 1 && !parse_number(row.cells[0]);
    if (!is_title) sentences.push_back(row_sentence(row, columns, file));
  }
  for (std::optional<Row> row = table->head; row; row = table->body.next()) {
    sentences.push_back(row_sentence(*row, columns, file));
  }
  std::set<double> numbers;
  for (const Sentence& sentence : sentences) {
    if (const auto number = parse_number(sentence.label.value_or(""))) numbers.insert(*number);
  }
  if (numbers.contains(0)) return sentences;
  require_in(at_line(file, table->head.line), numbers == std::set<double>{1, 2} || numbers == std::set<double>{2},
             "with no header and no label 0, the labels may count from 0 or, as in Yelp polarity, from 1; ",
             "add a header that names the columns 'label' and 'text', and count from 0");
  std::for_each(sentences.begin(), sentences.end(), convert_yelp);
  return sentences;
}

}  // namespace detail

/// Reads TSV, CSV or JSON Lines, gzipped or not, as docs/data.md describes. A bad row becomes a `Sentence` with an
/// `error`; a file that is unreadable or ambiguous as a whole throws `FileError`. Labels are kept as written, except
/// that Yelp polarity's 1 and 2 become the indices "#0" and "#1".
inline std::vector<Sentence> read_sentences(const std::filesystem::path& path) {
  const std::string file = path.string();
  const std::string text = detail::read_text(path);
  detail::require_line_limit(file, text);
  const std::string_view content = detail::trim(text);
  detail::require_in(file, !content.starts_with('[') || !detail::trim(content.substr(1)).starts_with('{'),
                     "is one JSON list; write JSON Lines, one object a line");
  std::vector<Sentence> sentences;
  if (detail::is_json_lines(text)) {
    sentences = detail::json_lines_sentences(text, file);
  } else if (auto table = detail::find_header(
                 text, {"sentence", "text", "sentence1", "text1", "text_a", "premise", "question1"})) {
    sentences = detail::headed_sentences(std::move(*table), file);
  } else {
    sentences = detail::headless_sentences(text, file);
  }
  detail::require_in(file, !sentences.empty(), "holds no sentences");
  return sentences;
}

/// Reads a JSON object that maps each word to a list of its synonyms. Throws `FileError`.
inline std::map<std::string, std::vector<std::string>> read_synonyms(const std::filesystem::path& path) {
  const std::string file = path.string();
  const nlohmann::json object = detail::read_json(path);
  detail::require_in(file, object.is_object(), "expected a JSON object that maps each word to a list of synonyms");
  std::map<std::string, std::vector<std::string>> synonyms;
  for (const auto& item : object.items()) {
    synonyms[item.key()] = detail::json_words(item.value(), "the synonyms of " + detail::excerpt(item.key()), file);
  }
  return synonyms;
}

}  // namespace deept
