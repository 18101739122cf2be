#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/files/unicode.hpp>
#include <deept/io/sentence_source.hpp>
#include <deept/io/tables/row_index.hpp>
#include <deept/io/tables/table.hpp>

namespace deept::detail {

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

/// Sentences as TSV or CSV.
class SentenceTable final : public SentenceSource {
 public:
  SentenceTable(SharedText text, std::string file, const DataOptions& options)
      : file_(std::move(file)), wants_labels_(options.wants_labels()), rows_(std::move(text)) {
    const auto& chosen = options.text_columns;
    const bool is_named = !chosen.empty() && !numbered_column(chosen[0]);
    const std::string name = is_named ? fold(chosen[0]) : "";
    Names usual{"sentence", "text", "sentence1", "text1", "text_a", "premise", "question1"};
    if (!chosen.empty()) std::ranges::copy(plain_label_names(), std::back_inserter(usual));
    if (const auto table = find_header(rows_.text(), is_named ? Names{name} : usual, file_)) {
      read_headed(*table, options);
    } else {
      require_in(file_, !is_named, "its first ", max_header_row, " rows hold no header with a column ", excerpt(name));
      read_headless(options);
    }
  }

  std::size_t size() const override { return rows_.size(); }

  Sentence at(std::size_t index) const override {
    Sentence sentence = parse(rows_.at(index));
    if (is_yelp_) convert_yelp(sentence);
    if (!wants_labels_) sentence.label.reset();
    return sentence;
  }

  std::optional<std::string> possible_labels() const override { return possible_labels_; }

 private:
  void read_headed(const Table& table, const DataOptions& options) {
    const std::string where = at_line(file_, table.head.line);
    require_only_title(table, file_);
    std::vector<std::string> names = table.head.cells;
    names.resize(table.head.width());
    choose_columns(names, options, where);
    if (!texts_.first) texts_ = find_texts(names, where);
    require_in(where, texts_.first.has_value(),
               "has a column for the first sentence of a pair, and none for the second; name them with --text-column");
    if (names[0].empty()) names[0] = "index";  // as pandas writes it
    rows_.skip_repeats_of(table.head);
    scan(table.body, names, options, [](const Row&) {});
  }

  /// Every row is data. Only the labels can tell whether they count from 0 or from 1.
  void read_headless(const DataOptions& options) {
    const Table table = find_first_row(options);
    const std::vector<std::string> names(table.head.width());
    choose_columns(names, options, at_line(file_, table.head.line));
    if (!texts_.first) {
      if (!label_) label_ = parse_number(table.head.cells[0]) ? 0 : 1;
      texts_.first = 1 - *label_;
      for (const Row& row : table.above) {
        require_in(at_line(file_, row.line),
                   !row.problem.empty() || row.width() != 2 || parse_number(row.cells[*label_]), excerpt(row.source),
                   " may be a header, but has no column 'sentence' or 'text'; ", how_to_name);
      }
    }
    bool has_zero = false, has_one = false, has_two = false, has_other = false;
    scan(table.whole, names, options, [&](const Row& row) {
      const auto number =
          label_ && row.problem.empty() && row.width() == width_ ? parse_number(row.cells[*label_]) : std::nullopt;
      if (number) (*number == 0 ? has_zero : *number == 1 ? has_one : *number == 2 ? has_two : has_other) = true;
    });
    is_yelp_ = has_two && !has_zero && !has_other && width_ == 2;
    require_in(at_line(file_, table.head.line),
               !wants_labels_ || has_zero || is_yelp_ || !(has_one || has_two || has_other),
               "with no header and no label 0, the labels may count from 0 or, as in Yelp polarity, from 1; ",
               "add a header that names the columns 'label' and 'text', and count from 0");
  }

  /// One that holds the columns that `options` give by number, or else one of a number and a text.
  Table find_first_row(const DataOptions& options) const {
    std::size_t least = 0;
    for (const std::string& column : options.text_columns)
      least = std::max(least, numbered_column(column).value_or(0) + 1);
    const auto label = numbered_column(options.label_column.value_or(""));
    if (least > 0 && label) least = std::max(least, *label + 1);
    auto table = find_table(rows_.text(), [&](const Row& row, char) {
      if (least > 0) return row.width() >= least;
      return row.width() == 2 && parse_number(row.cells[0]).has_value() != parse_number(row.cells[1]).has_value();
    });
    if (table) return std::move(*table);
    if (std::string_view text = rows_.text(); pop_line(text).size() > max_row_bytes)
      throw FileError(at_line(file_, 1) + ": " + row_too_long());
    require_in(file_, least == 0, "none of its first ", max_header_row, " rows has ", least, " columns");
    throw FileError(
        concat(file_, ": its first ", max_header_row,
               " rows hold no header with a column 'sentence' or 'text', and no row of a numeric label and a text; ",
               "start a list of sentences with the line 'text', or ", how_to_name));
  }

  void choose_columns(const std::vector<std::string>& names, const DataOptions& options, const std::string& where) {
    width_ = names.size();
    for (const std::string& column : options.text_columns)
      (texts_.first ? texts_.second : texts_.first) = chosen_column(names, column, where);
    label_ = label_column(names, options, where);
  }

  template <class Visit>
  void scan(const RowReader& body, const std::vector<std::string>& names, const DataOptions& options, Visit visit) {
    require_in(file_, !label_ || (label_ != texts_.first && label_ != texts_.second),
               "one column cannot be both the text and the label");
    LabelSurvey survey(options.class_names);
    rows_.scan(body, [&](const Row& row) {
      visit(row);
      for (std::size_t i = 0; !label_ && wants_labels_ && i < std::min(width_, row.cells.size()); ++i) {
        if (i != texts_.first && i != texts_.second)
          survey.add(names[i].empty() ? std::to_string(i + 1) : names[i], row.cells[i]);
      }
    });
    possible_labels_ = survey.likeliest();
  }

  Sentence parse(const Row& row) const {
    return sentence_or_error(file_, row.line, [&](const std::string& where) {
      check_row(row, width_, where);
      Sentence sentence;
      sentence.text = row.cells[*texts_.first];
      require_in(where, !sentence.text.empty(), "the text is empty");
      if (texts_.second) sentence.text_pair = row.cells[*texts_.second];
      require_in(where, !texts_.second || !sentence.text_pair.empty(), "the second text is empty");
      if (label_ && !row.cells[*label_].empty()) sentence.label = row.cells[*label_];
      return sentence;
    });
  }

  static constexpr const char* how_to_name = "name the columns with --text-column and --label-column";

  std::string file_;
  bool wants_labels_;
  RowIndex rows_;
  std::size_t width_ = 0;
  TextPlaces texts_;
  std::optional<std::size_t> label_;
  bool is_yelp_ = false;
  std::optional<std::string> possible_labels_;
};

}  // namespace deept::detail
