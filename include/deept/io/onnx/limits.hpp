#pragma once

#include <algorithm>
#include <string>

#include <deept/graph/passes/builder.hpp>
#include <deept/io/files/file.hpp>

// What a small file may not make an import do.

namespace deept::detail::importing {

/// The most steps in a graph. Freeing the record of a pass takes stack in proportion.
inline constexpr Index max_steps = 4096;

/// An import may work out this many numbers, and some more for each byte of the model's files.
inline constexpr Index free_numbers = Index{1} << 27, numbers_per_byte = 32;

/// Raises the budget of `graph` for the weights in a file, once.
inline void count_file(Builder& graph, const std::string& path, std::size_t bytes) {
  graph.raise_budget(path, static_cast<Index>(std::min(bytes, 4 * max_file_bytes)) * numbers_per_byte);
}

}  // namespace deept::detail::importing
