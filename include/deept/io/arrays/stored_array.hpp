#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include <deept/io/files/file.hpp>

namespace deept::detail {

/// The extents of an array in a file.
using Extents = std::vector<std::size_t>;

inline constexpr std::size_t max_stored_rank = 32;

inline void require_rank_limit(const Extents& shape, const std::string& file) {
  require_in(file, shape.size() <= max_stored_rank, "has ", shape.size(), " axes, over the limit of ", max_stored_rank);
}

/// "[2, 3]".
inline std::string format_extents(const Extents& shape) {
  std::string text = "[";
  for (const std::size_t extent : shape) text += concat(text.size() > 1 ? ", " : "", extent);
  return text + "]";
}

/// The product of the extents, held at one past the largest file so that it never overflows.
inline std::size_t count_elements(const Extents& shape) {
  constexpr std::size_t ceiling = max_file_bytes + 1;
  std::size_t count = 1;
  for (const std::size_t extent : shape) count = std::min(count * std::min(extent, ceiling), ceiling);
  return count;
}

/// IEEE 754 binary16.
inline double half_to_double(std::uint64_t bits) {
  const int exponent = static_cast<int>((bits >> 10) & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) {
    magnitude = fraction == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  }
  return (bits >> 15) != 0 ? -magnitude : magnitude;
}

/// How a file stores one number.
struct NumberFormat {
  enum class Kind { boolean, unsigned_integer, signed_integer, floating, brain_floating };

  Kind kind = Kind::unsigned_integer;
  std::size_t width = 1;  ///< In bytes.
  bool big_endian = false;

  /// Number `index` of those packed in `bytes`.
  double load(std::string_view bytes, std::size_t index) const {
    const std::uint64_t bits = load_unsigned(bytes.substr(index * width, width), big_endian);
    if (kind == Kind::boolean) return bits != 0 ? 1 : 0;
    if (kind == Kind::unsigned_integer) return static_cast<double>(bits);
    if (kind == Kind::signed_integer) {
      const std::size_t spare = 64 - 8 * width;
      return static_cast<double>(static_cast<std::int64_t>(bits << spare) >> spare);
    }
    if (kind == Kind::brain_floating) return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
    if (width == 2) return half_to_double(bits);
    return width == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
  }
};

/// An array as a file holds it, converted one number at a time.
struct StoredArray {
  Extents shape;
  NumberFormat format;
  bool column_major = false;
  std::string bytes;

  /// The element at `index` in row-major order, whatever the order in the file.
  double operator[](std::size_t index) const {
    if (!column_major) return format.load(bytes, index);
    std::size_t stored = 0;
    for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
      stored = stored * shape[axis] + index % shape[axis];
    }
    return format.load(bytes, stored);
  }

  /// Throws `FileError` unless the bytes are exactly what the shape needs.
  void check_size(const std::string& file) const {
    require_rank_limit(shape, file);
    const std::size_t needed = count_elements(shape) * format.width;
    require_in(file, bytes.size() == needed, bytes.size() < needed ? "is truncated" : "is too long", ": ", bytes.size(),
               " bytes of data for the shape ", format_extents(shape), " of ", format.width, "-byte numbers");
  }
};

}  // namespace deept::detail
