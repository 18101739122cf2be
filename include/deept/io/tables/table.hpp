#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <deept/io/files/unicode.hpp>
#include <deept/io/tables/columns.hpp>
#include <deept/io/tables/rows.hpp>

// Finding a table's delimiter and its header.

namespace deept::detail {

/// A header must be among this many rows, not counting blank ones.
inline constexpr std::size_t max_header_row = 20;
inline constexpr std::string_view table_delimiters = "\t,;|";

/// A table's first row of interest, the rows above it, and readers of those below and of all.
struct Table {
  std::vector<Row> above;
  Row head;
  RowReader body;
  RowReader whole;
};

/// Finds an early row that passes `is_head(row, delimiter)`. One of several columns wins over one of a single column,
/// which may be a title; then the earliest wins, and then the widest.
template <class IsHead>
std::optional<Table> find_table(std::string_view text, IsHead is_head, std::string_view delimiters = table_delimiters) {
  const auto rank = [](const Row& row) {
    return std::tuple(row.width() == 1, row.line, max_table_columns - row.width());
  };
  std::optional<Table> best;
  for (const char delimiter : delimiters) {
    const RowReader whole = rows_of(text, delimiter);
    Table table{{}, {}, whole, whole};
    while (table.above.size() < max_header_row) {
      const auto row = table.body.next();
      if (!row) break;
      if (row->problem.empty() && is_head(*row, delimiter)) {
        table.head = *row;
        if (!best || rank(*row) < rank(best->head)) best = table;
        if (row->width() > 1) break;
      }
      table.above.push_back(*row);
    }
  }
  return best;
}

/// Whether a line starts or ends with a number under some delimiter, as a row of data does.
inline bool has_numeric_end(std::string_view line) {
  return parse_number(trim(line.substr(0, line.find_first_of(table_delimiters)))) ||
         parse_number(trim(line.substr(line.find_last_of(table_delimiters) + 1)));
}

/// Whether a row may be a sentence with one of `names` between its commas: "good music, text, and acting".
inline bool may_be_prose(const Row& row, char delimiter, const Names& names) {
  const auto is_known = [&](const std::string& cell) {
    const std::string name = fold(cell);
    return is_one_of(name, names) || is_label_name(name) || is_row_number_name(name) ||
           is_one_of(name, {"question", "sentence2", "text2", "text_b", "hypothesis", "question2"});
  };
  return (delimiter == ',' || delimiter == ';') &&
         row.source.find(std::string{delimiter, ' '}) != std::string_view::npos &&
         row.source.find(std::string{delimiter, ' ', '"'}) == std::string_view::npos && row.width() > 1 &&
         std::ranges::count_if(row.cells, is_known) < 2;
}

[[noreturn]] inline void refuse_header(const Row& head, const Row& above, const std::string& file) {
  throw FileError(concat(at_line(file, head.line), ": ", excerpt(head.source), " looks like a header, but line ",
                         above.line, ", ", excerpt(above.source), ", may be data; make the header the first line"));
}

/// Finds a header: an early row that holds one of `names` and no number. Throws `FileError` if it may be data instead.
inline std::optional<Table> find_header(std::string_view text, const Names& names, const std::string& file) {
  const auto is_name = [&](const std::string& cell) { return is_one_of(fold(cell), names); };
  const auto is_header = [&](const Row& row, char) {
    return std::ranges::any_of(row.cells, is_name) && !has_numeric_end(row.source) &&
           std::ranges::none_of(row.cells, [](const auto& cell) { return parse_number(cell).has_value(); });
  };
  auto table = find_table(text, [&](const Row& row, char delimiter) {
    return is_header(row, delimiter) && !may_be_prose(row, delimiter, names);
  });
  if (!table) {
    table = find_table(text, is_header);
    if (!table) return table;
    const auto is_phrase = [&](const std::string& cell) {
      return cell.find(' ') != std::string::npos && !is_name(cell);
    };
    require_in(at_line(file, table->head.line),
               table->above.empty() && std::ranges::none_of(table->head.cells, is_phrase), excerpt(table->head.source),
               " may be a header or a sentence; start the file with a header that has no space after its delimiters");
  }
  for (const Row& row : table->above) {
    require_in(at_line(file, table->head.line), row.width() != 1 || !is_name(row.cells[0]), excerpt(table->head.source),
               " looks like a header, and so does line ", row.line,
               "; remove one, or put quotes around the lines of data");
  }
  return table;
}

/// Throws `FileError` unless the rows above a header are a title: they cannot be rows of the table, being too narrow.
inline void require_only_title(const Table& table, const std::string& file) {
  for (const Row& row : table.above) {
    // Broken quotes hide the row's width.
    const std::size_t width =
        row.problem.empty() ? row.width()
                            : 1 + static_cast<std::size_t>(std::ranges::count(row.source, table.body.delimiter()));
    if (width >= table.head.width()) refuse_header(table.head, row, file);
  }
}

}  // namespace deept::detail
