#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include <deept/backend/backend.hpp>

// Numbers and users' text, as people see them.

namespace cli {

using deept::Index;

inline std::string number(const std::optional<double>& value, int digits = 4) {
  if (!value || !std::isfinite(*value)) return "-";
  std::ostringstream text;
  text.precision(digits);
  text << *value;
  return text.str();
}

/// Rounds a proved bound down, so that the figure shown is proved too.
inline std::string bound(const std::optional<double>& value, int digits = 4) {
  if (!value || !std::isnormal(*value)) return number(value);
  const double unit = std::pow(10.0, std::floor(std::log10(std::abs(*value))) - (digits - 1));
  const double nearest = std::round(*value / unit) * unit;
  return number(std::strtod(number(nearest, digits).c_str(), nullptr) > *value ? nearest - unit : nearest, digits);
}

/// Rounds it up.
inline std::string upper_bound(double value, int digits = 4) {
  if (!std::isnormal(value)) return number(value);
  const std::string opposite = bound(-value, digits);
  return value > 0 ? opposite.substr(1) : '-' + opposite;
}

template <class Items, class Format>
std::string joined(const Items& items, Format format) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : " ") + format(item);
  return text;
}

inline std::string padded(const std::string& text, int width) {
  const auto characters = std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
  return text + std::string(std::max<Index>(width - characters, 0) + 2, ' ');
}

inline std::string ended(std::string line) { return line.erase(line.find_last_not_of(' ') + 1) + "\n"; }

/// `text` with its control characters replaced, so that it cannot break a line or steer the terminal.
inline std::string printable(const std::string& text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool two_byte_control = byte == 0xC2 && (text[i + 1] & 0xE0) == 0x80;
    result += byte < 0x20 || byte == 0x7F || two_byte_control ? '?' : text[i];
    i += two_byte_control ? 1 : 0;
  }
  return result;
}

inline std::string class_name(const std::vector<std::string>& names, const std::optional<Index>& label) {
  if (!label) return "-";
  return names.empty() || names[*label].empty() ? std::to_string(*label) : printable(names[*label]);
}

inline void complain(const std::string& message) { std::cerr << "deept: " + printable(message) + '\n'; }

}  // namespace cli
