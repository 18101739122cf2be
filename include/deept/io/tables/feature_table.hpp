#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <deept/io/arrays/feature_layout.hpp>
#include <deept/io/arrays/input_source.hpp>
#include <deept/io/tables/row_index.hpp>

namespace deept::detail {

/// A table with one input a row, and perhaps its label.
class FeatureTable final : public InputSource {
 public:
  FeatureTable(SharedText text, std::string file, std::size_t features, const DataOptions& options)
      : file_(std::move(file)),
        rows_(std::move(text)),
        layout_(find_feature_layout(rows_.text(), features, options, file_)) {
    if (layout_.header && std::ranges::any_of(layout_.header->cells, is_word)) rows_.skip_repeats_of(*layout_.header);
    std::string point, decimal_comma;  // where each is first
    PixelRange with_commas;
    rows_.scan(layout_.body, [&](const Row& row) {
      if (!is_whole(row)) return;
      for (const std::size_t i : layout_.features) {
        const std::string& cell = row.cells[i];
        const auto number = parse_feature(cell, ',');
        if (!number) continue;
        with_commas.add(*number);
        const std::size_t comma = cell.find(',');
        if (comma == std::string::npos) range_.add(*number);
        const auto place = [&] { return concat(excerpt(cell), " on line ", row.line); };
        if (point.empty() && cell.find('.') != std::string::npos) point = place();
        if (decimal_comma.empty() && comma != std::string::npos && !may_group_thousands(cell, comma))
          decimal_comma = place();
      }
    });
    require_in(file_, rows_.size() > 0, "holds no rows");
    // "1.234" beside "0,5" may be a thousand and more, and would pass for a good row.
    require_in(file_, point.empty() || decimal_comma.empty(), "has both ", point, " and ", decimal_comma,
               "; write decimals with a point, and no separator of thousands");
    if (!decimal_comma.empty()) {
      decimal_mark_ = ',';
      range_ = with_commas;
    }
  }

  std::size_t size() const override { return rows_.size(); }

  void fill(std::size_t index, std::span<double> values) const override {
    const Row row = rows_.at(index);
    const std::string where = at_line(file_, row.line);
    check_row(row, layout_.width, where);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string& cell = row.cells[layout_.features[i]];
      const auto number = parse_feature(cell, decimal_mark_);
      if (!number) {
        throw FileError(concat(where, ": column ", layout_.features[i] + 1, " holds ", excerpt(cell),
                               ", which is not a finite number such as 1234.5"));
      }
      values[i] = *number;
    }
  }

  std::optional<std::string> label(std::size_t index) const override {
    if (!layout_.label) return std::nullopt;
    const Row row = rows_.at(index);
    if (!is_whole(row) || row.cells[*layout_.label].empty()) return std::nullopt;
    return row.cells[*layout_.label];
  }

  std::string where(std::size_t index) const override { return at_line(file_, rows_.at(index).line); }
  std::vector<std::string> feature_names() const override {
    std::vector<std::string> names;
    for (const std::size_t i : layout_.features) {
      if (layout_.header) names.push_back(layout_.header->cells[i]);
    }
    return names;
  }

  void require_pixels() const override { range_.require_unit(file_); }

 private:
  bool is_whole(const Row& row) const {
    return row.problem.empty() && row.cells.size() >= layout_.width && row.width() <= layout_.width;
  }

  /// True for "1,234", and false for "0,234" and "1,23".
  static bool may_group_thousands(std::string_view cell, std::size_t comma) {
    constexpr std::size_t group = 3;
    const std::size_t start = cell.find_first_not_of("+-");
    return cell.size() == comma + 1 + group && start < comma && comma - start <= group && cell[start] != '0';
  }

  std::string file_;
  RowIndex rows_;
  FeatureLayout layout_;
  char decimal_mark_ = '.';
  PixelRange range_;
};

}  // namespace deept::detail
