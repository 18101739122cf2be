#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <deept/io/arrays/stored_array.hpp>
#include <deept/io/files/json.hpp>

// xtensor's reader does not serve: it needs the type at compile time, allocates whatever the header claims, and
// accepts a truncated file.

namespace deept::detail {

inline bool is_npy(std::string_view bytes) { return bytes.starts_with("\x93NUMPY"); }

/// From a NumPy type string such as "<f4".
inline NumberFormat parse_npy_format(std::string_view descr, const std::string& file) {
  using Kind = NumberFormat::Kind;
  constexpr std::array<std::string_view, 12> known{"b1", "u1", "u2", "u4", "u8", "i1",
                                                   "i2", "i4", "i8", "f2", "f4", "f8"};
  const bool ordered =
      descr.size() == 3 && (descr[0] == '<' || descr[0] == '>' || (descr[0] == '|' && descr[2] == '1'));
  require_in(file, ordered && std::find(known.begin(), known.end(), descr.substr(1)) != known.end(), "its type ",
             excerpt(descr), " is not a bool, an integer or a float of up to 64 bits");
  NumberFormat format{Kind::floating, static_cast<std::size_t>(descr[2] - '0'), descr[0] == '>'};
  if (descr[1] == 'b') format.kind = Kind::boolean;
  if (descr[1] == 'u') format.kind = Kind::unsigned_integer;
  if (descr[1] == 'i') format.kind = Kind::signed_integer;
  return format;
}

/// The header is a Python dictionary. Respelled, it is JSON.
inline nlohmann::json parse_npy_header(std::string_view header, const std::string& file) {
  std::string json;
  for (const char c : header) {
    if ((c == ')' || c == '}') && json.ends_with(',')) json.pop_back();
    if (c == ' ') continue;
    const std::size_t at = std::string_view("'()TF").find(c);
    json += at == std::string_view::npos ? c : "\"[]tf"[at];
  }
  return parse_json(json, file + ", .npy header");
}

inline constexpr std::size_t max_npy_header_bytes = mebibyte;
/// The most that comes before the data of a .npy file.
inline constexpr std::size_t max_npy_start_bytes = max_npy_header_bytes + 12;

/// Removes the header of a .npy file, of version 1, 2 or 3, from `bytes`, and returns it.
inline nlohmann::json pop_npy_header(std::string& bytes, const std::string& file) {
  require_in(file, bytes.size() >= 12, "is truncated in its header");
  require_in(file, bytes[6] >= 1 && bytes[6] <= 3, ".npy version ", int{bytes[6]}, " is not 1, 2 or 3");
  const std::size_t start = bytes[6] == 1 ? 10 : 12;
  const std::size_t length = load_unsigned(std::string_view(bytes).substr(8, start - 8), false);
  require_in(file, length <= bytes.size() - start, "is truncated in its header");
  require_in(file, length <= max_npy_header_bytes, "its header has ", length, " bytes, over the limit of ",
             max_npy_header_bytes);
  nlohmann::json header = parse_npy_header(std::string_view(bytes).substr(start, length), file);
  bytes.erase(0, start + length);
  return header;
}

/// Takes over the bytes of a .npy file.
inline StoredArray parse_npy(std::string bytes, const std::string& file) {
  const nlohmann::json header = pop_npy_header(bytes, file);
  require_in(file, header.contains("descr") && header["descr"].is_string(), "'descr' must name one type of number");
  require_in(file, header.contains("fortran_order") && header["fortran_order"].is_boolean(),
             "'fortran_order' must be True or False");
  StoredArray array{json_sizes(header, "shape", file), parse_npy_format(header["descr"].get<std::string>(), file),
                    header["fortran_order"].get<bool>(), std::move(bytes)};
  array.check_size(file);
  return array;
}

}  // namespace deept::detail
