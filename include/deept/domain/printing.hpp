#pragma once

#include <algorithm>
#include <ostream>

#include <deept/domain/bounds.hpp>

namespace deept {
namespace detail {

/// The shape, and then `write(e)` for the first few entries.
template <class Write>
std::ostream& print_entries(std::ostream& out, const Shape& shape, Write write) {
  constexpr Index most_entries = 12;
  out << shape << " {";
  for (Index e = 0; e < std::min(shape.size(), most_entries); ++e) {
    out << (e > 0 ? ", " : "");
    write(e);
  }
  return out << (shape.size() > most_entries ? ", ...}" : "}");
}

}  // namespace detail

/// Writes the shape and the first few entries, as in `(2) {1, 0.5}`.
template <Backend B>
std::ostream& operator<<(std::ostream& out, const Tensor<B>& tensor) {
  return detail::print_entries(out, tensor.shape(), [&](Index e) { out << tensor[e]; });
}

/// Writes the shape and the first few entries' ranges, as in `(2) {[0, 2], [-1, 1]}`, to the stream's precision.
template <Zonotope Z>
std::ostream& operator<<(std::ostream& out, const Z& z) {
  const auto ranges = bounds(z);
  return detail::print_entries(out, z.shape(),
                               [&](Index e) { out << '[' << ranges.lower[e] << ", " << ranges.upper[e] << ']'; });
}

}  // namespace deept
