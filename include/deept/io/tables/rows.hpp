#pragma once

#include <csv.h>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <deept/io/files/unicode.hpp>

namespace deept::detail {

inline constexpr std::size_t max_table_columns = 65536;
inline constexpr std::size_t max_row_bytes = mebibyte;

inline std::string row_too_long() { return concat("the row is longer than the limit of ", max_row_bytes, " bytes"); }

struct Row {
  std::vector<std::string> cells;  ///< Unquoted and trimmed.
  std::size_t line = 0;            ///< Where the row starts, from 1.
  std::string_view source;         ///< The row as written.
  std::string problem;             ///< Why it could not be split, if so.

  /// The number of cells without the empty ones at the end.
  std::size_t width() const {
    std::size_t count = cells.size();
    while (count > 0 && cells[count - 1].empty()) --count;
    return count;
  }
};

/// One use of libcsv, for one row. A parser that went on to the next would let a stray quote swallow it.
class CellSplitter {
 public:
  /// The text must hold no NUL, which stands for the quote where there is no `quoting`.
  CellSplitter(char delimiter, bool quoting, std::vector<std::string>& cells) : cells_(cells) {
    csv_init(&parser_, options);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    csv_set_quote(&parser_, quoting ? CSV_QUOTE : 0);
    csv_set_space_func(&parser_, [](unsigned char c) -> int { return c == ' '; });
    if (delimiter == ' ') csv_set_space_func(&parser_, [](unsigned char) { return 0; });
  }

  CellSplitter(const CellSplitter&) = delete;
  CellSplitter& operator=(const CellSplitter&) = delete;
  ~CellSplitter() { csv_free(&parser_); }

  /// Reads one more line of the row, and says whether its quotes are sound so far.
  bool add_line(std::string_view line) {
    for (parse(line); !line.empty(); parse(line)) {
      if (parser_.quoted != 0) return false;
      // A quote within a field that did not start with one is text, as in: 5" nail
      std::string_view quote = line.substr(0, 1);
      csv_set_opts(&parser_, options & ~CSV_STRICT);
      parse(quote);
      csv_set_opts(&parser_, options);
      line.remove_prefix(1);
    }
    std::string_view line_break = "\n";
    parse(line_break);
    return true;
  }

  /// False within a quoted field.
  bool has_ended() const { return has_ended_; }

 private:
  static constexpr unsigned char options = CSV_STRICT | CSV_REPALL_NL;

  /// Removes from `text` what libcsv accepts of it.
  void parse(std::string_view& text) {
    const auto on_end = [](int, void* self) { static_cast<CellSplitter*>(self)->has_ended_ = true; };
    text.remove_prefix(csv_parse(&parser_, text.data(), text.size(), on_cell, on_end, this));
    if (is_out_of_memory_ || csv_error(&parser_) == CSV_ENOMEM) throw std::bad_alloc();
  }

  static void on_cell(void* cell, std::size_t size, void* self) {
    auto& splitter = *static_cast<CellSplitter*>(self);
    if (splitter.cells_.size() > max_table_columns) return;
    if (size == 0 && csv_get_delim(&splitter.parser_) == ' ') return;  // A run of spaces is one delimiter.
    try {
      splitter.cells_.emplace_back(trim({static_cast<const char*>(cell), size}));
    } catch (const std::bad_alloc&) {
      splitter.is_out_of_memory_ = true;  // It may not pass through C.
    }
  }

  csv_parser parser_{};
  std::vector<std::string>& cells_;
  bool has_ended_ = false;
  bool is_out_of_memory_ = false;
};

/// Splits text into rows, with quoting as in RFC 4180 or with none. The text must outlive the reader and its rows.
class RowReader {
 public:
  RowReader(std::string_view text, char delimiter, bool quoting)
      : rest_(text), delimiter_(delimiter), quoting_(quoting) {}

  /// Gives each line as a row of one cell.
  static RowReader lines(std::string_view text) { return {text, '\n', false}; }

  /// The next row that is neither blank nor Excel's "sep=;". A row with a problem takes up its first line only.
  std::optional<Row> next() {
    while (!rest_.empty()) {
      Row row = pop_row();
      if (row.line == 1 && row.source.starts_with("sep=") && row.source.size() == std::string_view("sep=;").size())
        continue;
      if (row.width() > 0 || !row.problem.empty()) return row;
    }
    return std::nullopt;
  }

  char delimiter() const { return delimiter_; }
  std::size_t bytes_left() const { return rest_.size(); }

 private:
  Row pop_row() {
    Row row;
    row.line = line_;
    const std::string_view first_line = rest_.substr(0, rest_.find('\n'));
    row.source = first_line;
    std::size_t breaks = 0;
    if (first_line.size() > max_row_bytes) {
      row.problem = row_too_long();
    } else if (delimiter_ == '\n') {
      row.cells.emplace_back(trim(first_line));
    } else {
      row.problem = split(row, breaks);
    }
    if (!row.problem.empty()) {
      row.source = first_line;
      broken_until_ = std::max(broken_until_, line_ + breaks);
      breaks = 0;
    }
    rest_.remove_prefix(std::min(row.source.size() + 1, rest_.size()));
    line_ += 1 + breaks;
    return row;
  }

  /// Fills the cells of `row`, extends its source over the line `breaks` in them, and returns any problem.
  std::string split(Row& row, std::size_t& breaks) const {
    CellSplitter splitter(delimiter_, quoting_, row.cells);
    std::string_view after = rest_;
    bool is_sound = splitter.add_line(pop_line(after));
    while (is_sound && !splitter.has_ended() && !after.empty() && line_ >= broken_until_) {
      const std::string_view line = pop_line(after);
      row.source = rest_.substr(0, row.source.size() + 1 + line.size());
      ++breaks;
      is_sound = row.source.size() <= max_row_bytes && splitter.add_line(line);
    }
    if (!splitter.has_ended())
      return "a quoted field does not end at its closing quote; write a quote inside it as \"\"";
    if (row.cells.size() > max_table_columns)
      return concat("has more than the limit of ", max_table_columns, " fields");
    return "";
  }

  std::string_view rest_;
  char delimiter_;
  bool quoting_;
  std::size_t line_ = 1;
  /// The line on which a row last broke. Rows that start before it may not span lines, so reading takes linear time.
  std::size_t broken_until_ = 0;
};

/// Whether a CSV writer made this tab-separated text, so that its quotes are not part of the sentences: all of them
/// are well formed, and some stand where only a writer puts them.
inline bool has_quoted_tsv(std::string_view text) {
  if (text.find('"') == std::string_view::npos) return false;
  bool evidence = false;
  RowReader rows(text, '\t', true);
  while (const auto row = rows.next()) {
    if (!row->problem.empty()) return false;
    std::ptrdiff_t inner_quotes = 0;
    for (const std::string& cell : row->cells) {
      const bool has_tab = cell.find('\t') != std::string::npos;
      const bool has_break = cell.find('\n') != std::string::npos;
      if (has_tab && has_break) return false;  // Two rows, each with one literal quote.
      inner_quotes += std::count(cell.begin(), cell.end(), '"');
      evidence = evidence || has_tab || has_break;
    }
    const std::ptrdiff_t outer_quotes = std::count(row->source.begin(), row->source.end(), '"') - 2 * inner_quotes;
    if (inner_quotes > 0 && outer_quotes < 2) return false;
    evidence = evidence || inner_quotes > 0 || outer_quotes == 2 * std::ssize(row->cells);
  }
  return evidence;
}

/// The rows of `text` under `delimiter`.
inline RowReader rows_of(std::string_view text, char delimiter) {
  return {text, delimiter, delimiter != '\t' || has_quoted_tsv(text)};
}

/// Throws a `FileError` that starts with `where` unless `row` is sound and has `width` fields.
inline void check_row(const Row& row, std::size_t width, const std::string& where) {
  require_in(where, row.problem.empty(), row.problem);
  require_in(where, is_utf8(row.source), "is not valid UTF-8; save the file as UTF-8, or give its --encoding");
  require_in(where, row.cells.size() >= width && row.width() <= width, "the number of fields is ", row.cells.size(),
             ", expected ", width);
}

}  // namespace deept::detail
