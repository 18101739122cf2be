#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <deept/io/data_options.hpp>
#include <deept/io/files/unicode.hpp>
#include <deept/io/label_parser.hpp>

// What the columns of a table, the keys of a JSON object and the arrays of a .npz file are for.

namespace deept::detail {

/// Names as `fold` gives them.
using Names = std::vector<std::string_view>;

inline bool is_one_of(const std::string& folded, const Names& names) { return std::ranges::count(names, folded) > 0; }

inline Names plain_label_names() { return {"label", "labels"}; }
inline Names other_label_names() { return {"class", "gold_label", "is_duplicate", "polarity", "sentiment", "target"}; }

inline bool is_label_name(const std::string& folded) {
  return is_one_of(folded, plain_label_names()) || is_one_of(folded, other_label_names());
}

/// A name that labels often have, though other things may too.
inline bool hints_at_labels(const std::string& folded) {
  const auto holds = [&](std::string_view part) { return folded.find(part) != std::string::npos; };
  return std::ranges::any_of(Names{"label", "class", "target", "sentiment", "polarity", "categor", "truth"}, holds) ||
         is_one_of(folded, {"y", "gold", "gt", "answer", "outcome", "output", "rating", "stars", "score", "tag"}) ||
         folded.starts_with("y_") || folded.ends_with("_y") || is_label_name(folded);
}

/// A name that, among the arrays of a .npz file, means the labels: "labels", "y_test" or "test_labels".
inline bool is_label_array_name(const std::string& name) {
  const std::string folded = fold(name);
  const std::string first = folded.substr(0, folded.find('_')), last = folded.substr(folded.rfind('_') + 1);
  const Names parts{"train", "test", "val", "valid", "true"}, labels{"y", "label", "labels", "target", "targets"};
  if (first == folded) return is_one_of(folded, labels);
  return folded == first + '_' + last &&
         ((is_one_of(first, labels) && is_one_of(last, parts)) || (is_one_of(first, parts) && is_one_of(last, labels)));
}

/// The name of a column that only numbers the rows. The last is what pandas calls its own index when it reads it back.
inline bool is_row_number_name(const std::string& folded) {
  return is_one_of(folded, {"id", "idx", "index", "unnamed: 0"});
}

/// The index of the one entry of `names` that is among `wanted`, in any letter case. Throws if there are two.
inline std::optional<std::size_t> find_name(const std::vector<std::string>& names, const Names& wanted,
                                            const std::string& where) {
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!is_one_of(fold(names[i]), wanted)) continue;
    if (found) {
      throw FileError(concat(where, ": has both ", excerpt(names[*found]), " and ", excerpt(names[i]), "; keep one"));
    }
    found = i;
  }
  return found;
}

inline std::optional<std::size_t> find_label(const std::vector<std::string>& names, const std::string& where) {
  const auto found = find_name(names, plain_label_names(), where);
  return found ? found : find_name(names, other_label_names(), where);
}

/// The index that `column` gives if it is a column's number, from 1.
inline std::optional<std::size_t> numbered_column(const std::string& column) {
  constexpr std::size_t max_digits = 6;
  const bool is_whole = !column.empty() && column.size() <= max_digits && column[0] != '0' &&
                        column.find_first_not_of("0123456789") == std::string::npos;
  return is_whole ? std::optional<std::size_t>(std::stoul(column) - 1) : std::nullopt;
}

/// The index of the column that the user gave by name or by number. Without a header, the `names` are empty.
inline std::size_t chosen_column(const std::vector<std::string>& names, const std::string& column,
                                 const std::string& where) {
  if (const auto found = find_name(names, {fold(column)}, where)) return *found;
  if (const auto index = numbered_column(column); index && *index < names.size()) return *index;
  std::string listed;
  for (const std::string& name : names) listed += (listed.empty() ? "" : ", ") + name;
  throw FileError(concat(where, ": has no column ", excerpt(column), " among its ", names.size(),
                         listed.empty() ? ", which have no header; give its number, from 1" : ": " + excerpt(listed)));
}

/// The column of the labels: the one that `options` choose, or else one with a usual name.
inline std::optional<std::size_t> label_column(const std::vector<std::string>& names, const DataOptions& options,
                                               const std::string& where) {
  if (!options.wants_labels()) return std::nullopt;
  return options.label_column ? chosen_column(names, *options.label_column, where) : find_label(names, where);
}

/// Looks for labels among the columns or keys that a reader has no use for.
class LabelSurvey {
 public:
  explicit LabelSurvey(const std::vector<std::string>& class_names)
      : classes_(std::max<std::size_t>(class_names.size(), 2)),
        words_{"true", "false", "yes", "no", "pos", "neg", "positive", "negative"} {
    for (const std::string& name : class_names) words_.insert(fold(name));
  }

  /// Takes one row's `value` under `name`.
  void add(const std::string& name, const std::string& value) {
    if (value.empty() || (columns_.size() >= max_columns && !columns_.contains(name))) return;
    Column& column = columns_[name];
    ++column.count;
    if (value.size() > max_label_bytes) {
      column.has_long_value = true;
      return;
    }
    if (column.values.size() <= std::min(classes_, max_values)) column.values.insert(value);
    // Counting from 1, or with -1 and 1, is usual too.
    const auto number = parse_number(value);
    if ((number && is_index(*number + 1, classes_ + 2)) || words_.contains(fold(value))) ++column.fitting;
  }

  /// The name of the one that looks most like labels, if any does.
  std::optional<std::string> likeliest() const {
    std::optional<std::string> found;
    for (const auto& [name, column] : columns_) {
      const std::string folded = fold(name);
      if (hints_at_labels(folded)) return name;
      const std::size_t kinds = column.values.size();
      const bool repeats =
          !column.has_long_value && kinds > 1 && kinds <= std::min(classes_, max_values) && column.count >= 2 * kinds;
      if (!found && !is_row_number_name(folded) && (repeats || 2 * column.fitting > column.count)) found = name;
    }
    return found;
  }

 private:
  static constexpr std::size_t max_columns = 1000, max_values = 50, max_label_bytes = 64;

  struct Column {
    std::size_t count = 0;
    std::size_t fitting = 0;  ///< Values that may mean a class.
    std::set<std::string> values;
    bool has_long_value = false;
  };

  std::size_t classes_;
  std::set<std::string> words_;
  std::map<std::string, Column> columns_;
};

}  // namespace deept::detail
