#pragma once

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <new>
#include <string>
#include <string_view>

#include <deept/io/files/text.hpp>

namespace deept::detail {

inline void append_utf8(std::string& text, utf8proc_int32_t code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
}

/// Removes the first code point from `text`, which is not empty, and returns it; or returns -1 if it is not UTF-8.
inline utf8proc_int32_t pop_code_point(std::string_view& text) {
  utf8proc_int32_t code = -1;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code);
  text.remove_prefix(length > 0 ? static_cast<std::size_t>(length) : 1);
  return code;
}

inline bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (pop_code_point(text) < 0) return false;
  }
  return true;
}

inline std::string map_unicode_piece(std::string_view text, utf8proc_option_t options) {
  utf8proc_uint8_t* mapped = nullptr;
  const auto length = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                   static_cast<utf8proc_ssize_t>(text.size()), &mapped, options);
  const std::unique_ptr<void, void (*)(void*)> owner(mapped, std::free);
  if (length == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  return length < 0 ? std::string(text) : std::string(mapped, mapped + length);
}

/// `text` under utf8proc's `options`. Text that is not UTF-8 comes back as it is.
/// It goes in pieces, since utf8proc takes quadratic time to sort a run of combining marks.
inline std::string map_unicode(std::string_view text, utf8proc_option_t options) {
  std::string mapped;
  while (!text.empty()) {
    std::size_t length = std::min<std::size_t>(text.size(), 256);
    while (length < text.size() && (text[length] & 0xC0) == 0x80) ++length;
    mapped += map_unicode_piece(text.substr(0, length), options);
    text.remove_prefix(length);
  }
  return mapped;
}

/// The form in which names are compared: trimmed, and without letter case.
inline std::string fold(std::string_view name) {
  return map_unicode(trim(name), static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE));
}

}  // namespace deept::detail
