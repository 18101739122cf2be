#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "names.hpp"

// Numbers and lists, as people type them after an option.

namespace cli {

/// The finite number that the whole of `text` spells.
template <class T>
std::optional<T> number_in(std::string_view text) {
  T number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_number =
      error == std::errc() && end == text.data() + text.size() && std::isfinite(static_cast<double>(number));
  return is_number ? std::optional(number) : std::nullopt;
}

inline std::optional<double> amount_in(std::string_view text) {
  const auto number = number_in<double>(text);
  return number >= 0 ? number : std::nullopt;
}

inline double parse_amount(const char* option, const std::string& text) {
  const auto amount = amount_in(text);
  if (!amount) fail(option, " must be a finite number that is not negative, but is '", text, "'");
  return *amount;
}

/// An amount, or one over another, such as "2/255".
inline double parse_radius(const char* option, const std::string& text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos) return parse_amount(option, text);
  const auto above = amount_in(text.substr(0, slash)), below = amount_in(text.substr(slash + 1));
  if (!above || !below || !std::isfinite(*above / *below))
    fail(option, " must be a finite fraction that is not negative, such as 2/255, but is '", text, "'");
  return *above / *below;
}

/// What stands between commas, spaces and brackets, so that a list may be pasted from Python. Throws if nothing does.
inline std::vector<std::string> items_in(const char* option, std::string_view text) {
  constexpr std::string_view between = ", \t\r\n[]";
  std::vector<std::string> items;
  for (std::size_t end = 0, start = 0; (start = text.find_first_not_of(between, end)) != std::string_view::npos;) {
    end = text.find_first_of(between, start);
    items.emplace_back(text.substr(start, end - start));
  }
  if (items.empty()) fail(option, " is empty");
  return items;
}

inline std::vector<Index> parse_ids(const std::string& text) {
  if (text.find('[', text.find(']')) != std::string::npos) fail("--ids takes one sentence; give several with --data");
  std::vector<Index> ids;
  for (const std::string& item : items_in("--ids", text)) {
    const auto id = number_in<Index>(item);
    if (!(id >= 0)) fail("--ids: '", item, "' is not a whole number from 0");
    ids.push_back(*id);
  }
  return ids;
}

/// Numbers and ranges, such as "0,3-5", in order and each once. Other items go to `names`, if that is not null.
inline std::vector<Index> parse_indices(const char* option, const std::string& text,
                                        std::vector<std::string>* names = nullptr) {
  constexpr Index most = Index{1} << 24;
  std::vector<Index> all;
  for (const std::string& item : items_in(option, text)) {
    const std::size_t dash = item.find('-');
    const auto first = number_in<Index>(item.substr(0, dash));
    const auto last = dash == std::string::npos ? first : number_in<Index>(item.substr(dash + 1));
    if (!first && dash != 0 && names != nullptr) {
      names->push_back(item);
      continue;
    }
    if (!first || !(last >= first)) fail(option, ": '", item, "' is not a whole number from 0, or a range such as 3-5");
    if (*last >= most || *last - *first + std::ssize(all) >= most)
      fail(option, ": '", item, "' is past the limit of ", most);
    for (Index index = *first; index <= *last; ++index) all.push_back(index);
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

}  // namespace cli
