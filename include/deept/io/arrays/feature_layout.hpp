#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/files/unicode.hpp>
#include <deept/io/tables/table.hpp>

// Finding the header and the columns of a table of numbers.

namespace deept::detail {

/// The number in a cell, whose decimal mark is `mark`. True and false are 1 and 0.
inline std::optional<double> parse_feature(std::string_view cell, char mark) {
  constexpr std::string_view minus_sign = "\u2212";
  if (cell.starts_with(minus_sign)) return parse_feature(concat('-', cell.substr(minus_sign.size())), mark);
  if (const std::size_t at = mark == '.' ? std::string_view::npos : cell.find(mark); at != std::string_view::npos)
    return parse_number(std::string(cell).replace(at, 1, "."));
  if (const auto number = parse_number(cell)) return number;
  const std::string word = fold(cell);
  return word == "true" || word == "false" ? std::optional<double>(word == "true") : std::nullopt;
}

inline bool is_feature(const std::string& cell) { return parse_feature(cell, ',').has_value(); }

/// Whether a cell is neither a number nor what stands for a missing one.
inline bool is_word(const std::string& cell) {
  return !is_feature(cell) &&
         !is_one_of(fold(cell), {"", "?", "-", "na", "n/a", "#n/a", "nan", "inf", "-inf", "null", "none"});
}

/// Finds the first row of numbers. A comma may be a decimal mark, and a space may follow any delimiter, so those two
/// come last. Of the rest, one that gives the model's number of `features` wins.
inline Table find_numbers(std::string_view text, std::size_t features, const std::string& file) {
  const auto numbers = [](const Row& row) {
    return static_cast<std::size_t>(std::ranges::count_if(row.cells, is_feature));
  };
  for (const std::size_t least : {features, std::size_t{1}}) {
    for (const char delimiter : std::string_view("\t;|, ")) {
      const auto is_data = [&](const Row& row, char) {
        // Spaces also split a title, and nothing splits a single column.
        return numbers(row) >= least &&
               (delimiter == ' ' ? numbers(row) == row.width()
                                 : row.width() > 1 && 2 * numbers(row) >= std::min(row.width(), features));
      };
      if (auto table = find_table(text, is_data, {&delimiter, 1})) return std::move(*table);
    }
  }
  throw FileError(
      concat(file, ": is not an array or an image, and its first ", max_header_row, " rows hold no row of numbers"));
}

/// What pandas writes for a header where columns have no names: 0, 1, 2 and so on, from the cell `first`.
inline bool counts_columns(const Row& row, std::size_t first, std::size_t end) {
  for (std::size_t i = first; i < end; ++i) {
    if (row.cells[i] != std::to_string(i - first)) return false;
  }
  return first < end;
}

inline bool is_feature_header(const Row& row) {
  const std::size_t width = row.width();
  if (!row.problem.empty()) return false;
  if (std::ranges::none_of(row.cells, is_feature)) return std::ranges::any_of(row.cells, is_word);
  // Columns named by numbers, with pandas's index or a label beside them.
  const bool has_index = row.cells[0].empty();
  const auto is_label = [&](std::size_t i) {
    return i < width && (is_label_name(fold(row.cells[i])) || fold(row.cells[i]) == "y");
  };
  const std::size_t first = has_index + is_label(has_index), end = width - is_label(width - 1);
  return (first > 0 || end < width) && counts_columns(row, first, end);
}

struct FeatureLayout {
  RowReader body;
  std::optional<Row> header;
  std::size_t width;
  std::vector<std::size_t> features = {};
  std::optional<std::size_t> label = {};
};

/// Finds the header, if there is one. Only a title is left out: rows of words that do not fit the table.
inline FeatureLayout find_feature_rows(const Table& numbers, std::string_view text, const std::string& file) {
  const std::size_t width = numbers.head.width();
  Table table{{}, {}, numbers.whole, numbers.whole};
  for (std::size_t i = 0; i <= numbers.above.size(); ++i) {
    table.head = *table.body.next();
    if (table.body.delimiter() == ' ' && table.head.source.starts_with("# "))
      table.head.cells.erase(table.head.cells.begin());
    // Spaces also split a title, or the name of a single column.
    const bool fits = table.body.delimiter() == ' ' ? table.head.width() == width : table.head.width() >= width;
    if (fits && is_feature_header(table.head)) {
      for (const Row& row : table.above) {
        if (row.width() >= width && std::ranges::any_of(row.cells, is_feature)) refuse_header(table.head, row, file);
      }
      return {table.body, table.head, table.head.width()};
    }
    table.above.push_back(table.head);
  }
  const bool is_odd = width > 2 || text.find('.') != std::string_view::npos;  // Alone, "0,1" is a likely row.
  require_in(at_line(file, numbers.head.line), !is_odd || !counts_columns(numbers.head, 0, width),
             excerpt(numbers.head.source),
             " may be data, or a header that numbers the columns; remove it, or add a header of names above it");
  RowReader body = numbers.whole;
  for (const Row& row : numbers.above) {
    if (!is_feature_header(row)) break;
    body.next();
  }
  return {body, std::nullopt, width};
}

/// The label column of a table that has one column more than the model takes, if one is obvious: "y", or the only
/// column of words.
inline std::optional<std::size_t> obvious_label(const std::vector<std::string>& names,
                                                const std::vector<std::size_t>& columns, const Row& first,
                                                const std::string& where) {
  if (const auto y = find_name(names, {"y"}, where); y && !find_name(names, {"x"}, where)) return y;
  std::vector<std::size_t> words = columns;
  std::erase_if(words, [&](std::size_t i) { return i >= first.cells.size() || !is_word(first.cells[i]); });
  return words.size() == 1 ? std::optional(words[0]) : std::nullopt;
}

/// Throws `FileError` unless the table has as many columns of `features` as the model, and it is clear which they are.
inline FeatureLayout find_feature_layout(std::string_view text, std::size_t features, const DataOptions& options,
                                         const std::string& file) {
  const Table numbers = find_numbers(text, features, file);
  FeatureLayout layout = find_feature_rows(numbers, text, file);
  const std::string where = at_line(file, layout.header.value_or(numbers.head).line);
  std::vector<std::string> names = layout.header ? layout.header->cells : std::vector<std::string>();
  names.resize(layout.width);
  // With no labels wanted, a table as wide as the model has nothing but features.
  const bool all_features = !options.wants_labels() && layout.width == features;
  if (!all_features)
    layout.label = options.wants_labels() ? label_column(names, options, where) : find_label(names, where);
  std::string aside = layout.label ? ", not counting the labels" : "";
  for (std::size_t i = 0; i < layout.width; ++i) {
    const bool numbers_rows = layout.header && ((i == 0 && names[i].empty()) || is_row_number_name(fold(names[i])));
    if (numbers_rows && !all_features && i != layout.label) {
      aside = ", not counting any labels and the rows' numbers";
    } else if (i != layout.label) {
      layout.features.push_back(i);
    }
  }
  if (!layout.label && layout.features.size() == features + 1) {
    layout.label = obvious_label(names, layout.features, numbers.head, where);
    const auto name = [&](std::size_t i) { return names[i].empty() ? std::to_string(i + 1) : excerpt(names[i]); };
    require_in(where, layout.label.has_value(), "has one column more than the model's ", features,
               " features; if it holds the labels, name it with --label-column, such as ",
               name(layout.features.front()), " for the first or ", name(layout.features.back()), " for the last");
    std::erase(layout.features, *layout.label);
  }
  require_in(where, layout.features.size() == features, "the number of columns is ", layout.features.size(), aside,
             ", but the model takes ", features, " features");
  if (!options.wants_labels()) layout.label.reset();
  return layout;
}

}  // namespace deept::detail
