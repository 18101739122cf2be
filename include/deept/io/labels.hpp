#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/idx.hpp>
#include <deept/io/npy.hpp>
#include <deept/io/table.hpp>

namespace deept {

/// The labels in a file, as text for `parse_label`.
struct LabelFile {
  std::string file;
  std::vector<std::string> labels;
  std::vector<std::size_t> lines;  ///< Of each label, from 1. Empty for IDX and .npy.

  /// Where a label stands, for a message about it: "FILE, line 3" or "FILE, label 2".
  std::string where(std::size_t index) const {
    return index < lines.size() ? detail::at_line(file, lines[index]) : detail::concat(file, ", label ", index);
  }
};

namespace detail {

/// The one named class that passes `matches`. Throws if there are two.
template <class Matches>
std::optional<std::size_t> find_class(std::string_view label, const std::vector<std::string>& names, Matches matches) {
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty() || !matches(names[i])) continue;
    if (found)
      throw ArgumentError(concat("the label ", excerpt(label), " names both class ", *found, " and class ", i));
    found = i;
  }
  return found;
}

inline LabelFile array_labels(const StoredArray& array, const std::string& file) {
  const std::size_t count = count_elements(array.shape);
  require_in(file, array.shape.empty() || array.shape.front() == count || array.shape.back() == count, "its shape ",
             format_extents(array.shape), " is not that of one label an input");
  require_row_limit(file, count);
  std::vector<std::string> labels;
  labels.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    std::array<char, 32> digits{};
    labels.emplace_back(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), array[i]).ptr);
  }
  return {file, std::move(labels), {}};
}

inline LabelFile text_labels(std::string_view text, const std::string& file) {
  require_line_limit(file, text);
  const std::optional<Table> table = find_header(text, {"label", "labels"});
  const std::size_t width = table ? table->head.width() : 1;
  const std::size_t column =
      table ? *find_name(table->head.cells, {"label", "labels"}, at_line(file, table->head.line)) : 0;
  RowReader rows = table && table->head.cells.size() > 1 ? table->body : RowReader(text, '\t', true);
  LabelFile result{file, {}, {}};
  while (auto row = rows.next()) {
    if (table && (row->line <= table->head.line || row->cells == table->head.cells)) continue;
    const std::string where = at_line(file, row->line);
    check_row(*row, width, where);
    require_in(where, !row->cells[column].empty(), "has no label");
    result.labels.push_back(std::move(row->cells[column]));
    result.lines.push_back(row->line);
  }
  return result;
}

}  // namespace detail

/// The class that `text` means: a name, in any letter case, or else an index from 0, perhaps written "1.0" or "#1".
/// `class_names` has one entry a class, empty where it has no name. Throws `ArgumentError` if no one class fits.
inline std::size_t parse_label(std::string_view text, const std::vector<std::string>& class_names) {
  text = detail::trim(text);
  const std::string folded = detail::fold(text);
  const std::optional<double> number = detail::parse_number(text);
  auto found = detail::find_class(text, class_names, [&](const std::string& name) { return name == text; });
  if (found) return *found;
  found = detail::find_class(text, class_names, [&](const std::string& name) {
    return detail::fold(name) == folded || (number && detail::parse_number(name) == number);
  });
  if (found) return *found;
  const std::optional<double> index = text.starts_with('#') ? detail::parse_number(text.substr(1)) : number;
  if (index && *index >= 0 && *index < static_cast<double>(class_names.size()) && *index == std::floor(*index)) {
    return static_cast<std::size_t>(*index);
  }
  std::string names;
  for (const std::string& name : class_names) {
    if (!name.empty()) names += (names.empty() ? "" : ", ") + name;
  }
  throw ArgumentError(detail::concat("the label ", detail::excerpt(text), " is not an index from 0 and below ",
                                     class_names.size(),
                                     names.empty() ? "" : ", nor one of " + detail::excerpt(names)));
}

/// Reads an IDX, .npy or text file (one label a line), gzipped or not.
/// Throws `FileError` at any bad row, since skipping it would give the rest to the wrong inputs.
inline LabelFile read_labels(const std::filesystem::path& path) {
  const std::string file = path.string();
  std::string bytes = detail::read_bytes(path);
  LabelFile result;
  if (detail::is_npy(bytes)) {
    result = detail::array_labels(detail::parse_npy(std::move(bytes), file), file);
  } else if (detail::is_idx(bytes)) {
    result = detail::array_labels(detail::parse_idx(std::move(bytes), file), file);
  } else {
    result = detail::text_labels(detail::decode_text(std::move(bytes), file), file);
  }
  detail::require_in(file, !result.labels.empty(), "holds no labels");
  return result;
}

}  // namespace deept
