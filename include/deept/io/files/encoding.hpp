#pragma once

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <deept/io/files/file.hpp>

// From a file's bytes to text.

namespace deept::detail {

/// Removes a byte-order mark from `start`, and returns the encoding that it names, or else `otherwise`.
inline std::string pop_encoding(std::string_view& start, const std::string& otherwise) {
  using namespace std::string_view_literals;
  for (const auto& [mark, name] : {std::pair{"\xEF\xBB\xBF"sv, ""},
                                   {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                   {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                   {"\xFF\xFE"sv, "UTF-16LE"},
                                   {"\xFE\xFF"sv, "UTF-16BE"}}) {
    if (!start.starts_with(mark)) continue;
    start.remove_prefix(mark.size());
    return name;
  }
  return otherwise;
}

/// Hands a file to `take` piece by piece, as UTF-8. Its encoding is what its mark says, or else `given`. If that is
/// empty it is UTF-8, which callers check, since they know whether a bad line spoils the whole file.
template <class Take>
void decode_file(const std::filesystem::path& path, std::size_t limit, const std::string& given, Take take) {
  const std::string file = path.string();
  ByteStream stream(path, limit);
  std::string_view piece = stream.next();
  const std::string encoding = pop_encoding(piece, given);
  if (encoding.empty()) {
    for (; !piece.empty(); piece = stream.next()) take(piece);
    return;
  }
  // After a slash come iconv's own options, which drop or replace characters.
  iconv_t handle = iconv_open("UTF-8", encoding.substr(0, encoding.find('/')).c_str());
  require_in(file, reinterpret_cast<std::intptr_t>(handle) != -1, "the encoding ", excerpt(encoding),
             " is not one that 'iconv -l' lists");
  const std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> closer(handle, iconv_close);
  constexpr std::size_t most_growth = 16;  // in TSCII, a byte may be four characters
  std::string waiting, converted(most_growth * ByteStream::piece_bytes, '\0');
  for (std::size_t line = 1;; piece = stream.next()) {
    waiting += piece;  // after the start of a character that the last piece cut off
    char *from = waiting.data(), *to = converted.data();
    std::size_t left = waiting.size(), room = converted.size();
    errno = 0;
    iconv(handle, piece.empty() ? nullptr : &from, &left, &to, &room);
    const bool is_valid = left == 0 || errno == EINVAL;
    line += static_cast<std::size_t>(std::count(converted.data(), to, '\n'));
    require_in(at_line(file, line), is_valid, "the ", encoding, " text is ",
               piece.empty() ? "truncated" : "damaged, or in another encoding");
    take(std::string_view(converted.data(), to));
    if (piece.empty()) return;
    waiting.erase(0, waiting.size() - left);
  }
}

/// The most bytes that `read_text` returns, by a pass that keeps nothing.
inline std::size_t measure_text(const std::filesystem::path& path, std::size_t limit, const std::string& encoding) {
  std::size_t bytes = 0;
  decode_file(path, limit, encoding, [&](std::string_view piece) {
    bytes += piece.size();
    require_in(path.string(), bytes <= limit, "as UTF-8, it is over the limit of ", limit, " bytes");
  });
  return bytes;
}

/// All that `decode_file` gives. It takes no more memory than that.
inline std::string read_decoded(const std::filesystem::path& path, std::size_t limit,
                                const std::string& encoding = "") {
  std::string text;
  text.reserve(measure_text(path, limit, encoding));
  decode_file(path, limit, encoding, [&](std::string_view piece) { text += piece; });
  return text;
}

/// The same with "\n" for line breaks. Throws `FileError` at a NUL.
inline std::string read_text(const std::filesystem::path& path, std::size_t limit = max_file_bytes,
                             const std::string& encoding = "") {
  std::string text = read_decoded(path, limit, encoding);
  std::size_t kept = std::min(text.find('\r'), text.size());
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
  if (const std::size_t nul = text.find('\0'); nul != std::string::npos) {
    const auto breaks = static_cast<std::size_t>(std::count(text.data(), &text[nul], '\n'));
    throw FileError(at_line(path.string(), breaks + 1) +
                    ": holds a NUL byte, so it is not text, or needs its --encoding, such as UTF-16LE");
  }
  return text;
}

}  // namespace deept::detail
