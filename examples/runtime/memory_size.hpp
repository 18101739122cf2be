#pragma once

#include <cstddef>
#include <string>

namespace runtime {

/// Of the memory for passes, what their zonotopes may take. See `set_memory_limit`.
inline constexpr double zonotope_share = 2.0 / 3;

/// Bytes, from text such as "512MB", "1.5G" or "2GiB".
std::size_t parse_size(const std::string& text);

/// The bytes that a run may take unless it is told otherwise: most of what is free.
double default_memory();

}  // namespace runtime
