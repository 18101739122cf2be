#pragma once

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <deept/io/file.hpp>

// From a file's bytes to text.

namespace deept::detail {

/// Converts text to UTF-8 with iconv, piece by piece.
class Transcoder {
 public:
  Transcoder(const std::string& encoding, const std::string& file) {
    // After a slash come iconv's own options, which drop or replace characters.
    if (encoding.find('/') == std::string::npos) handle_ = iconv_open("UTF-8", encoding.c_str());
    require_in(file, handle_ != nullptr && reinterpret_cast<std::intptr_t>(handle_) != -1, "the encoding ",
               excerpt(encoding), " is not one that 'iconv -l' lists");
  }

  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder() { iconv_close(handle_); }

  /// Appends what `piece` converts to, as far as it is valid, and says whether it is. An empty piece is the end.
  bool convert(std::string_view piece, std::string& text) {
    waiting_ += piece;
    if (piece.empty() && !waiting_.empty()) return false;
    char* from = waiting_.data();
    std::size_t left = waiting_.size();
    int failure = E2BIG;
    while (failure == E2BIG) {
      std::array<char, 4096> converted{};
      char* to = converted.data();
      std::size_t room = converted.size();
      const std::size_t status = iconv(handle_, piece.empty() ? nullptr : &from, &left, &to, &room);
      failure = status == static_cast<std::size_t>(-1) ? errno : 0;
      text.append(converted.data(), to);
    }
    waiting_.erase(0, waiting_.size() - left);
    return failure != EILSEQ;
  }

 private:
  iconv_t handle_ = nullptr;
  std::string waiting_;  ///< The start of a character that the next piece completes.
};

/// A text file piece by piece, as UTF-8 without a byte-order mark and with "\n" for line breaks. Its encoding is what
/// its mark says, or else `encoding`. If that is empty it is UTF-8, which callers check, since they know whether a bad
/// line spoils the whole file.
class TextStream {
 public:
  TextStream(const std::filesystem::path& path, std::size_t limit, std::string encoding)
      : file_(path.string()), bytes_(path, limit), piece_(bytes_.next()), encoding_(std::move(encoding)) {
    using namespace std::string_view_literals;
    for (const auto& [mark, name] : {std::pair{"\xEF\xBB\xBF"sv, ""},
                                     {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                     {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                     {"\xFF\xFE"sv, "UTF-16LE"},
                                     {"\xFE\xFF"sv, "UTF-16BE"}}) {
      if (!piece_.starts_with(mark)) continue;
      piece_.remove_prefix(mark.size());
      encoding_ = name;
      break;
    }
    if (!encoding_.empty()) transcoder_.emplace(encoding_, file_);
  }

  /// Appends the next piece to `text`, and says whether more may follow.
  bool append_to(std::string& text) {
    converted_.clear();
    const bool is_valid = !transcoder_ || transcoder_->convert(piece_, converted_);
    append_lines(transcoder_ ? converted_ : piece_, text);
    require_in(at_line(file_, breaks_ + 1), is_valid, "the ", encoding_, " text is ",
               piece_.empty() ? "truncated" : "damaged, or in another encoding");
    if (piece_.empty()) return false;
    piece_ = bytes_.next();
    return true;
  }

  /// The line breaks so far.
  std::size_t breaks() const { return breaks_; }

 private:
  void append_lines(std::string_view piece, std::string& text) {
    const std::size_t nul = piece.find('\0');
    const std::size_t start = text.size();
    for (std::string_view rest = piece.substr(0, nul); !rest.empty();) {
      if (after_return_ && rest.front() == '\n') rest.remove_prefix(1);
      const std::size_t end = rest.find('\r');
      after_return_ = end != std::string_view::npos;
      text += rest.substr(0, end);
      if (after_return_) text += '\n';
      rest.remove_prefix(after_return_ ? end + 1 : rest.size());
    }
    breaks_ += static_cast<std::size_t>(std::ranges::count(std::string_view(text).substr(start), '\n'));
    if (nul == std::string_view::npos) return;
    throw FileError(concat(at_line(file_, breaks_ + 1), ": holds a NUL byte, so the file is not ",
                           encoding_.empty() ? "UTF-8 text, nor UTF-16 with a byte-order mark" : encoding_ + " text"));
  }

  std::string file_;
  ByteStream bytes_;
  std::string_view piece_;
  std::string encoding_;
  std::optional<Transcoder> transcoder_;
  std::string converted_;
  bool after_return_ = false;
  std::size_t breaks_ = 0;
};

struct TextSize {
  std::size_t bytes = 0;
  std::size_t breaks = 0;
};

/// The size of what `read_text` would return, by a pass that keeps nothing.
inline TextSize measure_text(const std::filesystem::path& path, std::size_t limit, const std::string& encoding) {
  TextStream stream(path, limit, encoding);
  std::size_t bytes = 0;
  for (bool more = true; more;) {
    std::string piece;
    more = stream.append_to(piece);
    bytes += piece.size();
    require_in(path.string(), bytes <= limit, "as UTF-8, it is over the limit of ", limit, " bytes");
  }
  return {bytes, stream.breaks()};
}

/// All that a `TextStream` gives. It takes no more memory than that.
inline std::string read_text(const std::filesystem::path& path, std::size_t limit = max_file_bytes,
                             const std::string& encoding = "") {
  std::string text;
  text.reserve(measure_text(path, limit, encoding).bytes);
  TextStream stream(path, limit, encoding);
  while (stream.append_to(text)) continue;
  return text;
}

}  // namespace deept::detail
