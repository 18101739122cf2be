#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <ostream>
#include <vector>

#include <deept/backend/backend.hpp>
#include <deept/error.hpp>

namespace deept {

/// The extents of a row-major array: at least one axis, none empty, and fewer than 2^31 entries in all.
/// Axes count from 0, or from -1 for the last. A *row* is one run along the last axis.
class Shape {
 public:
  Shape(std::initializer_list<Index> extents) : Shape(std::vector<Index>(extents)) {}

  explicit Shape(std::vector<Index> extents) : extents_(std::move(extents)) {
    detail::require(!extents_.empty(), "Shape: there must be at least one axis");
    for (const Index extent : extents_) {
      detail::require(extent > 0, "Shape: every extent must be positive in ", *this);
      detail::require(extent <= std::numeric_limits<std::int32_t>::max() / size_, "Shape: ", *this, " is too large");
      size_ *= extent;
    }
  }

  const std::vector<Index>& extents() const { return extents_; }
  Index rank() const { return std::ssize(extents_); }
  Index size() const { return size_; }
  /// The product of all extents but the last, which is `columns()`.
  Index rows() const { return size_ / columns(); }
  Index columns() const { return extents_.back(); }
  Index operator[](Index axis) const { return extents_[index_of(axis)]; }

  /// How many entries lie between neighbours along `axis`.
  Index stride(Index axis) const {
    Index stride = 1;
    for (Index later = index_of(axis) + 1; later < rank(); ++later) stride *= extents_[later];
    return stride;
  }

  /// This shape with another extent along `axis`.
  Shape with(Index axis, Index extent) const {
    std::vector<Index> changed = extents_;
    changed[index_of(axis)] = extent;
    return Shape(std::move(changed));
  }

  /// `axis`, counted from 0.
  Index index_of(Index axis) const {
    detail::require(-rank() <= axis && axis < rank(), "Shape: ", *this, " has no axis ", axis);
    return axis < 0 ? axis + rank() : axis;
  }

  friend bool operator==(const Shape&, const Shape&) = default;

  friend std::ostream& operator<<(std::ostream& out, const Shape& shape) {
    const char* separator = "(";
    for (const Index extent : shape.extents_) {
      out << separator << extent;
      separator = ", ";
    }
    return out << ')';
  }

 private:
  std::vector<Index> extents_;
  Index size_ = 1;
};

}  // namespace deept
