#pragma once

#include <cstdint>

#include <deept/backend/backend.hpp>

// What one GPU thread does in each of the Thrust backend's primitives.

namespace deept::detail {

template <class F>
struct AtCell {
  Index columns;
  F f;

  DEEPT_HD void operator()(Index i) const {
    // A GPU divides 32-bit numbers several times faster.
    const bool small = (i | columns) >> 32 == 0;
    const Index row = small ? static_cast<std::uint32_t>(i) / static_cast<std::uint32_t>(columns) : i / columns;
    f(row, i - row * columns);
  }
};

/// Folds every `lanes`-th column of a row.
template <class T, class Combine, class F, class Store>
struct FoldLane {
  Index columns;
  Index lanes;
  Combine combine;
  F f;
  Store store;

  DEEPT_HD void operator()(Index row, Index lane) const {
    T result = 0;
    for (Index column = lane; column < columns; column += lanes) result = combine(result, T(f(row, column)));
    store(row * lanes + lane, result);
  }
};

template <class T>
struct WriteAt {
  T* data;
  DEEPT_HD void operator()(Index i, T value) const { data[i] = value; }
};

template <class T>
struct ReadAt {
  const T* data;
  Index columns;
  DEEPT_HD T operator()(Index row, Index column) const { return data[row * columns + column]; }
};

template <class T, class F>
struct SumColumn {
  Index rows;
  Index columns;
  F f;
  T* out;

  DEEPT_HD void operator()(Index group, Index column) const {
    T sum = 0;
    for (Index row = 0; row < rows; ++row) sum += f(group, row, column);
    out[group * columns + column] = sum;
  }
};

/// Computes one column of `height` rows of a product, so that each number read from the wide matrix is used that often.
template <class T>
struct MultiplyStrip {
  static constexpr Index height = 8;
  MatrixProduct<T> p;

  DEEPT_HD Index strips() const { return (p.rows + height - 1) / height; }

  DEEPT_HD void operator()(Index strip, Index column) const {
    const Index batch = strip / strips(), first = strip % strips() * height, outer = batch / p.inner,
                inner = batch % p.inner;
    const T* a = p.a.at(outer, inner) + first * p.a.row_stride;
    const T* b = p.b.at(outer, inner) + column * (p.transpose_b ? p.b.row_stride : 1);
    T* c = p.c.at(outer, inner) + first * p.c.row_stride + column;
    T sums[height] = {};
    for (Index k = 0; k < p.depth; ++k, b += p.transpose_b ? 1 : p.b.row_stride) {
      for (Index r = 0; r < height; ++r) {
        if (first + r < p.rows) sums[r] += a[r * p.a.row_stride + k] * *b;
      }
    }
    for (Index r = 0; r < height; ++r) {
      if (first + r < p.rows) c[r * p.c.row_stride] = p.accumulate ? c[r * p.c.row_stride] + sums[r] : sums[r];
    }
  }
};

}  // namespace deept::detail
