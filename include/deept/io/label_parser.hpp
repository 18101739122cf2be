#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/files/unicode.hpp>

namespace deept {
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

inline bool is_index(double number, std::size_t classes) {
  return number >= 0 && number < static_cast<double>(classes) && number == std::floor(number);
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
  if (index && detail::is_index(*index, class_names.size())) return static_cast<std::size_t>(*index);
  std::string names;
  for (const std::string& name : class_names) {
    if (!name.empty()) names += (names.empty() ? "" : ", ") + name;
  }
  throw ArgumentError(detail::concat("the label ", detail::excerpt(text), " is not an index from 0 and below ",
                                     class_names.size(),
                                     names.empty() ? "" : ", nor one of " + detail::excerpt(names)));
}

/// Reads all the labels of a data set in one way. That matters where classes are named by numbers: with the classes
/// "1" and "7", the label 1 is the first by name and the second by index.
class LabelParser {
 public:
  enum class Numbers { names, indices };

  /// Takes each number for a name, or each for an index.
  LabelParser(std::vector<std::string> class_names, Numbers numbers)
      : names_(std::move(class_names)), numbers_(numbers) {}

  /// Lets the labels decide. `label_at(i)` gives each of `count`, or nothing, and is called only if some class is named
  /// by a number other than its index. Throws a `FileError` that names `file` if they can be read in two ways.
  template <class LabelAt>
  static LabelParser infer(const std::vector<std::string>& class_names, std::size_t count, const LabelAt& label_at,
                           const std::string& file) {
    std::set<double> named;
    for (std::size_t i = 0; i < class_names.size(); ++i) {
      const auto number = detail::parse_number(detail::trim(class_names[i]));
      if (number && *number != static_cast<double>(i)) named.insert(*number);
    }
    std::optional<double> both;
    bool has_stranger = false;
    for (std::size_t i = 0; !named.empty() && i < count; ++i) {
      const std::optional<std::string> label = label_at(i);
      const auto number = detail::parse_number(detail::trim(label.value_or("")));
      if (!number) continue;
      const bool is_name = named.contains(*number), is_index = detail::is_index(*number, class_names.size());
      if (is_name && !is_index) return {class_names, Numbers::names};
      if (is_name) both = number;
      has_stranger = has_stranger || (!is_index && *number >= 0);
    }
    if (both) {
      const std::string label = detail::shortest_text(*both);
      throw FileError(detail::concat(file, ": its labels collide with the names of the classes: ", label,
                                     " is the name of class ", parse_label(label, class_names),
                                     ", and the index of the class ",
                                     detail::excerpt(class_names[static_cast<std::size_t>(*both)]),
                                     "; give --labels-are names or --labels-are indices"));
    }
    // With the classes "3" and "8" and labels 0 and 5, a 0 is a digit that the model lacks, not its first class.
    return {class_names, has_stranger ? Numbers::names : Numbers::indices};
  }

  /// As `parse_label`, but for numbers.
  std::size_t parse(std::string_view text) const {
    const auto number = detail::parse_number(detail::trim(text));
    if (number && numbers_ == Numbers::indices && detail::is_index(*number, names_.size()))
      return static_cast<std::size_t>(*number);
    const std::size_t found = parse_label(text, names_);
    if (!number) return found;
    detail::require(numbers_ == Numbers::names, "the label ", detail::excerpt(text),
                    " is not an index from 0 and below ", names_.size());
    detail::require(detail::parse_number(detail::trim(names_[found])) == number, "the label ", detail::excerpt(text),
                    " is not the name of one of the model's classes");
    return found;
  }

 private:
  std::vector<std::string> names_;
  Numbers numbers_;
};

}  // namespace deept
