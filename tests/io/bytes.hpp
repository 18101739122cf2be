#pragma once

#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace deept::test {

/// The bytes of `values`, one after another.
template <class T>
std::string pack(const std::vector<T>& values, std::endian order = std::endian::little) {
  std::string bytes;
  for (const T value : values) {
    auto part = std::bit_cast<std::array<char, sizeof(T)>>(value);
    if (order != std::endian::native) std::reverse(part.begin(), part.end());
    bytes.append(part.begin(), part.end());
  }
  return bytes;
}

/// `bytes` compressed in the gzip format, or in zlib's own for `window_bits` of 15.
inline std::string gzip(std::string bytes, int window_bits = 31, int level = Z_BEST_SPEED) {
  z_stream stream{};
  deflateInit2(&stream, level, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

/// A UTF-16 file with a byte-order mark.
inline std::string utf16(const std::u16string& text, std::endian order = std::endian::little) {
  return pack<char16_t>({0xFEFF}, order) + pack<char16_t>({text.begin(), text.end()}, order);
}

/// A .npy file of version 1. `shape` is a Python tuple.
inline std::string npy(const std::string& descr, const std::string& shape, const std::string& data,
                       bool fortran_order = false) {
  std::string header = "{'descr': '" + descr + "', 'fortran_order': " + (fortran_order ? "True" : "False") +
                       ", 'shape': " + shape + ", }";
  header.resize(181, ' ');
  return std::string("\x93NUMPY\x01\0\xB6\0", 10) + header + '\n' + data;
}

/// An IDX file. Type 8 is unsigned bytes.
inline std::string idx(const std::vector<std::uint32_t>& shape, const std::string& data, char type = 8) {
  return std::string{0, 0, type, static_cast<char>(shape.size())} + pack(shape, std::endian::big) + data;
}

/// A zip archive of names and contents, not compressed, as `numpy.savez` writes it.
inline std::string zip_archive(const std::vector<std::pair<std::string, std::string>>& members) {
  const auto two = [](std::size_t value) { return pack<std::uint16_t>({static_cast<std::uint16_t>(value)}); };
  const auto four = [](std::size_t value) { return pack<std::uint32_t>({static_cast<std::uint32_t>(value)}); };
  std::string body, directory;
  for (const auto& [name, data] : members) {
    const auto crc = crc32(0, reinterpret_cast<const Bytef*>(data.data()), static_cast<uInt>(data.size()));
    const std::string facts =
        two(20) + std::string(8, '\0') + four(crc) + four(data.size()) + four(data.size()) + two(name.size()) + two(0);
    directory.append("PK\1\2").append(two(20)).append(facts).append(10, '\0').append(four(body.size())).append(name);
    body.append("PK\3\4").append(facts).append(name).append(data);
  }
  return body + directory + "PK\5\6" + four(0) + two(members.size()) + two(members.size()) + four(directory.size()) +
         four(body.size()) + two(0);
}

inline std::string png_chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  const auto crc = crc32(0, reinterpret_cast<const Bytef*>(body.data()), static_cast<uInt>(body.size()));
  return pack<std::uint32_t>({static_cast<std::uint32_t>(data.size())}, std::endian::big) + body +
         pack<std::uint32_t>({static_cast<std::uint32_t>(crc)}, std::endian::big);
}

/// A PNG file of packed `rows`, with `chunks` before them. Colour types: 0 grey, 2 RGB, 3 palette, +4 with alpha.
inline std::string png(std::uint32_t width, char depth, char colour_type, const std::vector<std::string>& rows,
                       const std::string& chunks = "") {
  std::string data;
  for (const std::string& row : rows) data += '\0' + row;
  const std::string header = pack<std::uint32_t>({width, static_cast<std::uint32_t>(rows.size())}, std::endian::big) +
                             std::string{depth, colour_type, 0, 0, 0};
  return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", header) + chunks + png_chunk("IDAT", gzip(data, 15)) +
         png_chunk("IEND", "");
}

}  // namespace deept::test
