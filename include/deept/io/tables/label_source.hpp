#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/arrays/stored_array.hpp>
#include <deept/io/files/unicode.hpp>
#include <deept/io/tables/row_index.hpp>
#include <deept/io/tables/table.hpp>

namespace deept::detail {

/// One format of label file.
class LabelSource {
 public:
  virtual ~LabelSource() = default;

  virtual std::size_t size() const = 0;
  virtual std::string at(std::size_t index) const = 0;
  /// From 1, or nothing in an array.
  virtual std::optional<std::size_t> line(std::size_t) const { return std::nullopt; }
};

/// The length of an array of this shape if it is a vector, standing or lying.
inline std::optional<std::size_t> vector_length(const Extents& shape) {
  const std::size_t count = count_elements(shape);
  return shape.empty() || shape.front() == count || shape.back() == count ? std::optional(count) : std::nullopt;
}

class ArrayLabels final : public LabelSource {
 public:
  ArrayLabels(StoredArray array, const std::string& where) : array_(std::move(array)) {
    require_in(where, vector_length(array_.shape).has_value(), "its shape ", format_extents(array_.shape),
               " is not that of one label an input");
    require_row_limit(where, size());
  }

  std::size_t size() const override { return count_elements(array_.shape); }

  std::string at(std::size_t index) const override { return shortest_text(array_[index]); }

 private:
  StoredArray array_;
};

/// One label a line, or a column of a table.
class TextLabels final : public LabelSource {
 public:
  TextLabels(SharedText text, const std::string& file, const DataOptions& options) : rows_(std::move(text)) {
    const std::optional<Table> headed = find_label_header(options, file);
    RowReader body(rows_.text(), '\t', true);
    std::size_t width = 1;
    if (headed) {
      width = headed->head.width();
      if (width > 1) require_only_title(*headed, file);
      column_ = label_column(headed->head.cells, options, at_line(file, headed->head.line)).value_or(0);
      rows_.skip_repeats_of(headed->head);
      if (headed->head.cells.size() > 1) body = headed->body;
      while (body.bytes_left() > headed->body.bytes_left()) body.next();
    } else if (options.label_column) {
      const auto table = find_table(rows_.text(), [](const Row&, char) { return true; });
      if (table) {
        width = table->head.width();
        body = table->whole;
      }
      column_ = chosen_column(std::vector<std::string>(width), *options.label_column, file);
    }
    // Above one column, a title differs from a label only where all the labels are numbers.
    const bool has_title = headed && width == 1 && !headed->above.empty();
    for (std::size_t i = 0; has_title && i < headed->above.size(); ++i) {
      if (parse_number(trim(headed->above[i].source))) refuse_header(headed->head, headed->above[i], file);
    }
    rows_.scan(body, [&](const Row& row) {
      const std::string where = at_line(file, row.line);
      check_row(row, width, where);
      require_in(where, !row.cells[column_].empty(), "has no label");
      if (has_title && !parse_number(row.cells[0])) refuse_header(headed->head, headed->above[0], file);
    });
  }

  std::size_t size() const override { return rows_.size(); }
  std::string at(std::size_t index) const override { return rows_.at(index).cells[column_]; }
  std::optional<std::size_t> line(std::size_t index) const override { return rows_.at(index).line; }

 private:
  std::optional<Table> find_label_header(const DataOptions& options, const std::string& file) const {
    if (options.label_column && !numbered_column(*options.label_column))
      return find_header(rows_.text(), {fold(*options.label_column)}, file);
    if (auto table = find_header(rows_.text(), plain_label_names(), file)) return table;
    auto table = find_header(rows_.text(), other_label_names(), file);
    if (!table || table->head.width() > 1) return table;
    // Alone on its line, "target" may be the name of a class.
    const auto below = RowReader(table->body).next();
    return below && parse_number(trim(below->source)) ? table : std::nullopt;
  }

  RowIndex rows_;
  std::size_t column_ = 0;
};

}  // namespace deept::detail
