#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>

#include <deept/backend/backend.hpp>
#include <deept/backend/openmp.hpp>

static_assert(EIGEN_VERSION_AT_LEAST(3, 4, 0), "deept needs Eigen 3.4 or later");

namespace deept::detail {

/// One tile of one product of a batch: all its rows, and up to `columns` of its columns.
///
/// Nearly all of a pass is a small matrix times a very wide one that is not in the cache. Eigen's general product
/// repacks the small one for every tile, walks the wide one by columns and clears the result first, which together
/// cost a third of its rate. So that case is accumulated in Eigen's fixed-size arrays, which live in registers.
template <class T>
class ProductTile {
  static constexpr Index lanes = 2 * std::max(EIGEN_MAX_STATIC_ALIGN_BYTES, 16) / sizeof(T);
  static constexpr Index max_depth = 128;
  static constexpr Index rows_worth_transposing = 192;
  static constexpr Index panel_size = (max_depth + 1) * lanes;  // not a power of two, which would crowd one cache set
  using Lanes = Eigen::Array<T, lanes, 1>;

 public:
  static constexpr Index columns = 512 / sizeof(T);

  ProductTile(const MatrixProduct<T>& p, Index batch, Index first)
      : p_(p),
        remaining_(p.transpose_b ? 0 : p.columns - first),
        width_(std::min(columns, p.columns - first)),
        a_(p.a.at(batch / p.inner, batch % p.inner)),
        b_(p.b.at(batch / p.inner, batch % p.inner) + first * (p.transpose_b ? p.b.row_stride : 1)),
        c_(p.c.at(batch / p.inner, batch % p.inner) + first) {}

  void multiply() const {
    if (p_.transpose_b && p_.rows < rows_worth_transposing) return multiply_transposed();
    alignas(64) std::array<T, columns / lanes * panel_size> panels;
    for (Index start = 0; start < p_.depth; start += max_depth) {
      const Index depth = std::min(max_depth, p_.depth - start);
      p_.transpose_b ? pack_transposed(start, depth, panels.data()) : pack(start, depth, panels.data());
      Index row = 0;
      for (; p_.rows - row >= 6 && p_.rows - row != 8; row += 6) multiply_rows<6>(row, start, depth, panels.data());
      for (; p_.rows - row >= 4; row += 4) multiply_rows<4>(row, start, depth, panels.data());
      for (; row < p_.rows; ++row) multiply_rows<1>(row, start, depth, panels.data());
    }
  }

 private:
  void multiply_transposed() const {
    using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    using Stride = Eigen::OuterStride<>;
    using Input = Eigen::Map<const Matrix, Eigen::Unaligned, Stride>;
    Eigen::Map<Matrix, Eigen::Unaligned, Stride> c(c_, p_.rows, width_, Stride(p_.c.row_stride));
    if (!p_.accumulate) c.setZero();
    c.noalias() += Input(a_, p_.rows, p_.depth, Stride(p_.a.row_stride)) *
                   Input(b_, width_, p_.depth, Stride(p_.b.row_stride)).transpose();
  }

  /// Copies rows of `b` into panels of `lanes` columns each, padded with zeros.
  void pack(Index start, Index depth, T* panels) const {
    for (Index k = 0; k < depth; ++k) {
      const T* from = b_ + (start + k) * p_.b.row_stride;
      T* to = panels + k * lanes;
      Index j = 0;
      for (; j + lanes <= width_; j += lanes, to += panel_size) Lanes::Map(to) = Lanes::Map(from + j);
      if (j == width_) continue;
      Lanes::Map(to).setZero();
      std::copy(from + j, from + width_, to);
    }
  }

  /// The same, from columns.
  void pack_transposed(Index start, Index depth, T* panels) const {
    if (width_ % lanes != 0) std::fill_n(panels + width_ / lanes * panel_size, depth * lanes, T(0));
    for (Index j = 0; j < width_; ++j) {
      const T* from = b_ + j * p_.b.row_stride + start;
      T* to = panels + j / lanes * panel_size + j % lanes;
      for (Index k = 0; k < depth; ++k) to[k * lanes] = from[k];
    }
  }

  template <int Rows>
  void multiply_rows(Index row, Index start, Index depth, const T* panel) const {
    const Index a_stride = p_.a.row_stride, c_stride = p_.c.row_stride;
    const T* a = a_ + row * a_stride + start;
    const bool add = p_.accumulate || start > 0;
    for (Index j = 0; j < width_; j += lanes, panel += panel_size) {
      // This thread's next tile is usually the one to the right: fetch it while the arithmetic runs.
      for (Index k = row; k < std::min(row + Rows, depth) && j + columns < remaining_; ++k) {
        DEEPT_PREFETCH(b_ + (start + k) * p_.b.row_stride + columns + j);
      }
      std::array<Lanes, Rows> sums;
      DEEPT_UNROLL
      for (int r = 0; r < Rows; ++r) sums[r].setZero();
      for (Index k = 0; k < depth; ++k) {
        const Lanes b = Lanes::Map(panel + k * lanes);
        DEEPT_UNROLL
        for (int r = 0; r < Rows; ++r) sums[r] += a[r * a_stride + k] * b;
      }
      DEEPT_UNROLL
      for (int r = 0; r < Rows; ++r) store(sums[r], c_ + (row + r) * c_stride + j, width_ - j, add);
    }
  }

  EIGEN_ALWAYS_INLINE static void store(const Lanes& sum, T* c, Index count, bool add) {
    if (count < lanes) {
      const Lanes spilled = sum;  // NOLINT(performance-unnecessary-copy-initialization): keeps `sum` in registers
      for (Index j = 0; j < count; ++j) c[j] = add ? c[j] + spilled[j] : spilled[j];
    } else if (add) {
      Lanes::Map(c) += sum;
    } else {
      Lanes::Map(c) = sum;
    }
  }

  const MatrixProduct<T>& p_;
  Index remaining_;  // the columns that a prefetch may reach
  Index width_;
  const T* a_;
  const T* b_;
  T* c_;
};

/// A batch of products on the CPU, with its tiles dealt out to the threads.
template <class T>
void multiply_on_host(const MatrixProduct<T>& p) {
  constexpr Index width = ProductTile<T>::columns;
  const Index tiles = (p.columns + width - 1) / width, tasks = p.outer * p.inner * tiles;
  [[maybe_unused]] const bool large = p.outer * p.inner * p.rows * p.columns * p.depth > 50'000;
  DEEPT_OMP(parallel for schedule(guided) if (large))
  for (Index task = 0; task < tasks; ++task) ProductTile<T>(p, task / tiles, task % tiles * width).multiply();
}

}  // namespace deept::detail
