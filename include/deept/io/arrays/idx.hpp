#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <deept/io/arrays/stored_array.hpp>

namespace deept::detail {

/// Big-endian UTF-32 also starts with two zeros, and goes on with a third or with its byte-order mark.
inline bool is_idx(std::string_view bytes) {
  return bytes.starts_with(std::string_view("\0\0", 2)) && (bytes.size() == 2 || (bytes[2] != 0 && bytes[2] != '\xFE'));
}

inline NumberFormat parse_idx_format(unsigned char code, const std::string& file) {
  using Kind = NumberFormat::Kind;
  switch (code) {
    case 0x08:
      return {Kind::unsigned_integer, 1, true};
    case 0x09:
      return {Kind::signed_integer, 1, true};
    case 0x0B:
      return {Kind::signed_integer, 2, true};
    case 0x0C:
      return {Kind::signed_integer, 4, true};
    case 0x0D:
      return {Kind::floating, 4, true};
    case 0x0E:
      return {Kind::floating, 8, true};
    default:
      throw FileError(concat(file, ": ", int{code}, " is not an IDX type code"));
  }
}

/// Takes over the bytes of an IDX file, the format of MNIST.
inline StoredArray parse_idx(std::string bytes, const std::string& file) {
  require_in(file, bytes.size() >= 4, "is truncated in its header");
  StoredArray array;
  array.format = parse_idx_format(static_cast<unsigned char>(bytes[2]), file);
  const std::size_t start = 4 + 4 * std::size_t{static_cast<unsigned char>(bytes[3])};
  require_in(file, bytes.size() >= start, "is truncated in its header");
  for (std::size_t at = 4; at < start; at += 4) {
    array.shape.push_back(load_unsigned(std::string_view(bytes).substr(at, 4), true));
  }
  bytes.erase(0, start);
  array.bytes = std::move(bytes);
  array.check_size(file);
  return array;
}

}  // namespace deept::detail
