#pragma once

#include <zlib.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>

#include <deept/error.hpp>

namespace deept::detail {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;
inline constexpr std::size_t max_file_bytes = 2048 * mebibyte;
/// The first n bytes of a gzip file may expand to `max_gzip_ratio` times n, or to `free_gzip_bytes` if that is more.
inline constexpr std::size_t max_gzip_ratio = 200;
inline constexpr std::size_t free_gzip_bytes = 64 * mebibyte;

/// Throws a `FileError` that starts with `where` (a file, perhaps with a line) unless `condition` holds.
template <class... Parts>
void require_in(const std::string& where, bool condition, const Parts&... parts) {
  require<FileError>(condition, where, ": ", parts...);
}

/// "FILE, line N", as messages name a line.
inline std::string at_line(const std::string& file, std::size_t line) { return concat(file, ", line ", line); }

/// Text from a file, quoted and cut down so that a message stays one short line.
inline std::string excerpt(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 100);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::string shown(text.substr(0, length));
  std::replace_if(shown.begin(), shown.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return concat('\'', shown, length < text.size() ? "...'" : "'");
}

/// The unsigned integer held in up to eight bytes.
inline std::uint64_t load_unsigned(std::string_view bytes, bool big_endian) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    value = (value << 8) | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return value;
}

/// The most that `packed` compressed bytes may expand to.
inline std::size_t max_expansion(std::size_t packed) { return std::max(free_gzip_bytes, max_gzip_ratio * packed); }

/// A file's contents piece by piece, expanded if they are gzip data. Throws `FileError` past `limit` bytes.
class ByteStream {
 public:
  static constexpr std::size_t piece_bytes = std::size_t{1} << 16;

  explicit ByteStream(const std::filesystem::path& path, std::size_t limit = max_file_bytes)
      : file_(path.string()), limit_(limit) {
    std::error_code failure;
    const auto status = std::filesystem::status(path, failure);
    require_in(file_, !failure, failure.message());
    require_in(file_, std::filesystem::is_regular_file(status), "is not a regular file");
    size_ = std::filesystem::file_size(path, failure);
    stream_.open(path, std::ios::binary);
    require_in(file_, !failure && stream_.is_open(), "cannot be opened for reading");
    require_in(file_, size_ <= limit, "has ", size_, " bytes, over the limit of ", limit);
    if (read_at(0, 2) == "\x1f\x8b") start_gzip();
  }

  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  ~ByteStream() { inflateEnd(&gzip_); }

  /// The next `piece_bytes`, or what is left. They last until the next call.
  std::string_view next() { return is_gzip_ ? expand() : read_on(); }

  /// The size of the contents. Gzip data may understate it, so that is measured by a pass that keeps nothing.
  static std::size_t measure(const std::filesystem::path& path, std::size_t limit = max_file_bytes) {
    ByteStream stream(path, limit);
    if (!stream.is_gzip_) return stream.size_;
    while (!stream.next().empty()) continue;
    return stream.expanded_;
  }

 private:
  static constexpr std::size_t least_gzip_bytes = 18;
  static constexpr int gzip_window_bits = 16 + MAX_WBITS;

  std::string& read_at(std::size_t offset, std::size_t most) {
    stored_.resize(std::min(most, size_ - offset));
    stream_.seekg(static_cast<std::streamoff>(offset));
    stream_.read(stored_.data(), static_cast<std::streamsize>(stored_.size()));
    require_in(file_, stream_.good(), "cannot be read to its end");
    return stored_;
  }

  std::string& read_on() {
    offset_ += read_at(offset_, piece_bytes).size();
    return stored_;
  }

  void start_gzip() {
    // The last four bytes state the size, so most refusals cost nothing. In a truncated file they are noise.
    require_in(file_, size_ >= least_gzip_bytes, "the gzip data is truncated");
    const std::size_t most = std::min(limit_, max_expansion(size_));
    require_in(file_, load_unsigned(read_at(size_ - 4, 4), false) <= most,
               "the gzip data is truncated, or expands past the limit of ", most, " bytes");
    piece_.resize(piece_bytes);
    require_in(file_, inflateInit2(&gzip_, gzip_window_bits) == Z_OK, "zlib cannot start");
    is_gzip_ = true;
  }

  /// Goes on through every member of the file.
  std::string_view expand() {
    gzip_.next_out = reinterpret_cast<Bytef*>(piece_.data());
    gzip_.avail_out = static_cast<uInt>(piece_.size());
    while (gzip_.avail_out > 0) {
      if (gzip_.avail_in == 0) {
        gzip_.avail_in = static_cast<uInt>(read_on().size());
        gzip_.next_in = reinterpret_cast<Bytef*>(stored_.data());
      }
      if (status_ == Z_STREAM_END && gzip_.avail_in == 0) break;
      if (status_ == Z_STREAM_END) inflateReset(&gzip_);
      status_ = inflate(&gzip_, Z_NO_FLUSH);
      require_in(file_, status_ != Z_BUF_ERROR, "the gzip data is truncated");
      require_in(file_, status_ == Z_OK || status_ == Z_STREAM_END, "the gzip data is damaged (",
                 gzip_.msg != nullptr ? gzip_.msg : zError(status_), ")");
    }
    const std::size_t count = piece_.size() - gzip_.avail_out;
    expanded_ += count;
    require_in(file_, expanded_ <= limit_, "the gzip data expands past the limit of ", limit_, " bytes");
    require_in(file_, expanded_ <= max_expansion(offset_ - gzip_.avail_in), "the gzip data expands past the limit of ",
               max_gzip_ratio, " times its size; unpack it first");
    return std::string_view(piece_).substr(0, count);
  }

  std::string file_;
  std::size_t limit_;
  std::ifstream stream_;
  std::size_t size_ = 0;    ///< Of the file.
  std::size_t offset_ = 0;  ///< Of what `read_on` reads next.
  std::string stored_;

  bool is_gzip_ = false;
  z_stream gzip_{};
  int status_ = Z_OK;
  std::size_t expanded_ = 0;
  std::string piece_;
};

/// A file's contents, expanded if they are gzip data. Throws `FileError` past `limit` bytes.
inline std::string read_bytes(const std::filesystem::path& path, std::size_t limit = max_file_bytes) {
  std::string bytes;
  bytes.reserve(ByteStream::measure(path, limit));
  ByteStream stream(path, limit);
  for (std::string_view piece = stream.next(); !piece.empty(); piece = stream.next()) bytes += piece;
  return bytes;
}

}  // namespace deept::detail
