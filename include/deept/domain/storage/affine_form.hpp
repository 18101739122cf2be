#pragma once

#include <deept/backend/shape.hpp>
#include <deept/domain/history/history.hpp>
#include <deept/domain/storage/block.hpp>

namespace deept::detail {

/// A zonotope without its norm tag: `centre + deviation`, where the deviation is the sum of the blocks.
/// Kernels work on this, so each is compiled once for a backend and not once more for each norm.
template <Backend B>
struct AffineForm {
  Shape shape;
  Buffer<B> centre;
  Blocks<B> blocks = {};
  History<B> history = nullptr;
  /// Empty unless the arithmetic is rigorous. Then each true entry may lie this far from what the rest describes.
  Buffer<B> rounding = {};

  Index size() const { return shape.size(); }
  bool rigorous() const { return rounding.size() > 0; }
  bool is_point() const { return blocks.empty() && !rigorous(); }
};

/// An interval for each entry of a value.
template <Backend B>
struct Intervals {
  Buffer<B> centres;
  Buffer<B> radii;
};

/// `x`, for working out a bound that no backward pass will walk through.
template <Backend B>
AffineForm<B> unrecorded(AffineForm<B> x) {
  x.history = nullptr;
  return x;
}

/// The same deviation about another centre.
template <Backend B>
AffineForm<B> with_centre(AffineForm<B> x, Buffer<B> centre) {
  x.centre = std::move(centre);
  return x;
}

template <Backend B>
AffineForm<B> deviation(AffineForm<B> x) {
  const Index size = x.size();
  return with_centre(std::move(x), zeros<B>(size));
}

/// `x`, stored so that the entries of a row can be combined column by column.
template <Backend B>
AffineForm<B> align_rows(AffineForm<B> x) {
  x.blocks = align(std::move(x.blocks), runs_of(x.shape.columns(), x.size()));
  return x;
}

}  // namespace deept::detail
