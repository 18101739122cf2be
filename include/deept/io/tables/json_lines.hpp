#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/files/json.hpp>
#include <deept/io/files/unicode.hpp>
#include <deept/io/sentence_source.hpp>
#include <deept/io/tables/row_index.hpp>

namespace deept::detail {

inline std::vector<std::string> json_words(const nlohmann::json& list, const std::string& what,
                                           const std::string& where) {
  const auto is_string = [](const nlohmann::json& item) { return item.is_string(); };
  require_in(where, list.is_array() && std::all_of(list.begin(), list.end(), is_string), what,
             " must be a list of strings");
  return list.get<std::vector<std::string>>();
}

inline TextPlaces chosen_keys(const std::vector<std::string>& keys, const DataOptions& options,
                              const std::string& where) {
  TextPlaces places;
  for (const std::string& name : options.text_columns) {
    const auto key = find_name(keys, {fold(name)}, where);
    require_in(where, key.has_value(), "has no ", excerpt(name));
    (places.first ? places.second : places.first) = key;
  }
  return places;
}

/// A value as a table would hold it. A list or an object is of no interest but for being there.
inline std::string json_cell(const nlohmann::json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_primitive() ? value.dump() : "...";
}

/// Shows the keys of a row without a label to `survey`, unless that is null.
inline Sentence json_sentence(const nlohmann::json& object, const DataOptions& options, const std::string& where,
                              LabelSurvey* survey) {
  require_in(where, object.is_object(), "expected one JSON object a line");
  std::vector<std::string> keys;
  for (const auto& item : object.items()) {
    if (!item.value().is_null()) keys.push_back(item.key());
  }
  Sentence sentence;
  const auto text_at = [&](std::size_t key) {
    require_in(where, object[keys[key]].is_string(), excerpt(keys[key]), " must be a string");
    const auto& text = object[keys[key]].get_ref<const std::string&>();
    return trim(text).empty() ? std::string() : text;  // to byte-level BPE, white space around it is a part of it
  };
  const TextPlaces texts = options.text_columns.empty() ? find_texts(keys, where) : chosen_keys(keys, options, where);
  if (texts.first) sentence.text = text_at(*texts.first);
  if (texts.second) sentence.text_pair = text_at(*texts.second);
  require_in(where, !texts.second || !sentence.text_pair.empty(), "the second text is empty");
  if (const auto key = find_name(keys, {"tokens"}, where)) {
    sentence.tokens = json_words(object[keys[*key]], "'tokens'", where);
    require_in(where, !texts.second, "a pair of texts cannot have 'tokens'");
  }
  require_in(where, !sentence.text.empty() || !sentence.tokens.empty(),
             "has no 'text', 'sentence' or 'tokens'; name another key with --text-column");
  if (const auto key = find_name(keys, {"synonyms"}, where)) {
    const nlohmann::json& lists = object[keys[*key]];
    require_in(where, lists.is_array() && lists.size() == sentence.tokens.size(),
               "'synonyms' must hold one list for each of the ", sentence.tokens.size(), " 'tokens'");
    for (const auto& list : lists) sentence.synonyms.push_back(json_words(list, "each entry of 'synonyms'", where));
  }
  if (!options.wants_labels()) return sentence;
  const auto label =
      options.label_column ? find_name(keys, {fold(*options.label_column)}, where) : find_label(keys, where);
  if (label) {
    require_in(where, object[keys[*label]].is_primitive(), excerpt(keys[*label]), " must be a number or a name");
    sentence.label = json_cell(object[keys[*label]]);
  }
  for (std::size_t key = 0; survey != nullptr && !label && key < keys.size(); ++key) {
    const bool is_used =
        key == texts.first || key == texts.second || is_one_of(fold(keys[key]), {"tokens", "synonyms"});
    if (!is_used) survey->add(keys[key], json_cell(object[keys[key]]));
  }
  return sentence;
}

/// Looks at two lines, since the first may be a bad row.
inline bool is_json_lines(std::string_view text) {
  text = trim(text);
  return text.empty() || pop_line(text).starts_with('{') || trim(text).starts_with("{\"");
}

/// Sentences as one JSON object a line.
class JsonLines final : public SentenceSource {
 public:
  JsonLines(SharedText text, std::string file, DataOptions options)
      : file_(std::move(file)), options_(std::move(options)), rows_(std::move(text)) {
    LabelSurvey survey(options_.class_names);
    bool has_good_row = false, has_label = false;
    rows_.scan(RowReader::lines(rows_.text()), [&](const Row& row) {
      const Sentence sentence = parse(row, &survey);
      has_good_row = has_good_row || sentence.error.empty();
      has_label = has_label || sentence.label.has_value();
      has_synonyms_ = has_synonyms_ || !sentence.synonyms.empty();
    });
    if (options_.label_column && options_.wants_labels())
      require_in(file_, has_label || !has_good_row, "no line has the key ", excerpt(*options_.label_column));
    possible_labels_ = survey.likeliest();
    // Beside rows that have labels, only a name is reason enough.
    if (has_label && possible_labels_ && !hints_at_labels(fold(*possible_labels_))) possible_labels_.reset();
  }

  std::size_t size() const override { return rows_.size(); }
  Sentence at(std::size_t index) const override { return parse(rows_.at(index), nullptr); }
  bool has_synonyms() const override { return has_synonyms_; }
  std::optional<std::string> possible_labels() const override { return possible_labels_; }

 private:
  Sentence parse(const Row& row, LabelSurvey* survey) const {
    return sentence_or_error(file_, row.line, [&](const std::string& where) {
      check_row(row, 1, where);
      return json_sentence(parse_json(row.cells[0], file_, row.line), options_, where, survey);
    });
  }

  std::string file_;
  DataOptions options_;
  RowIndex rows_;
  bool has_synonyms_ = false;
  std::optional<std::string> possible_labels_;
};

}  // namespace deept::detail
