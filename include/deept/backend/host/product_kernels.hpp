#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>

#include <deept/backend/backend.hpp>
#include <deept/backend/openmp.hpp>

// The inner loops of the CPU's matrix product, for registers of any width. They are inlined into a function that has
// leave to use such registers.

#define DEEPT_INLINE [[gnu::always_inline]] inline

namespace deept::detail {

/// All the rows of one product of a batch, and up to `width` of its columns from `first` on.
template <class T>
struct ProductTile {
  static constexpr Index widest = 1024 / sizeof(T);

  const MatrixProduct<T>& product;
  Index batch = 0;
  Index first = 0;
  Index width = widest;

  Index columns() const { return std::min(width, product.columns - first); }
  const T* a() const { return start_of(product.a); }
  const T* b() const { return start_of(product.b) + first * (product.transpose_b ? product.b.row_stride : 1); }
  T* c() const { return start_of(product.c) + first; }

  /// The tile that a thread usually takes after this one.
  ProductTile next() const {
    if (first + width < product.columns) return {product, batch, first + width, width};
    return {product, (batch + 1) % (product.outer * product.inner), 0, width};
  }

 private:
  template <class U>
  U* start_of(const MatrixBatch<U>& matrices) const {
    return matrices.at(batch / product.inner, batch % product.inner);
  }
};

template <class T, int Bytes>
struct Registers {
  static constexpr Index lanes = Bytes / sizeof(T);
  // NOLINTNEXTLINE(modernize-use-using): GCC drops a dependent alias's attributes
  typedef T Register __attribute__((vector_size(Bytes)));

  DEEPT_INLINE static void load(Register& to, const T* from) { std::memcpy(&to, from, Bytes); }
  DEEPT_INLINE static void store(const Register& from, T* to) { std::memcpy(to, &from, Bytes); }

  DEEPT_INLINE static T sum_of(const Register& x) {
    if constexpr (lanes == 2) {
      return x[0] + x[1];
    } else {
      typename Registers<T, Bytes / 2>::Register halves[2];
      std::memcpy(halves, &x, Bytes);
      return Registers<T, Bytes / 2>::sum_of(halves[0] + halves[1]);
    }
  }
};

/// Copies `b` into panels two registers wide, and multiplies a few rows of `a` by one panel at a time.
template <class T, int Bytes>
class PanelKernel {
  using R = Registers<T, Bytes>;
  using Register = typename R::Register;
  static constexpr int height = Bytes == 64 ? 8 : 6;
  static constexpr Index lanes = R::lanes, span = 2 * lanes, max_depth = 128;
  static constexpr Index panel_size = (max_depth + 1) * span;  // not a power of two, which would crowd one cache set

 public:
  DEEPT_INLINE explicit PanelKernel(const ProductTile<T>& tile)
      : p_(tile.product),
        first_(tile.first),
        columns_(tile.columns()),
        a_(tile.a()),
        b_(tile.b()),
        c_(tile.c()),
        next_b_(tile.next().b()),
        next_c_(tile.next().c()) {}

  DEEPT_INLINE void multiply() {
    alignas(64) std::array<T, ProductTile<T>::widest / span * panel_size> panels;
    for (Index start = 0; start < p_.depth; start += max_depth) {
      const Index depth = std::min(max_depth, p_.depth - start);
      if (p_.transpose_b) {
        pack_transposed(start, depth, panels.data());
      } else {
        pack(start, depth, panels.data());
      }
      Index row = p_.lower_only ? first_ : 0;
      for (; p_.rows - row >= height && (height == 8 || p_.rows - row != 8); row += height)
        multiply_rows<height>(row, start, depth, panels.data());
      for (; p_.rows - row >= 4; row += 4) multiply_rows<4>(row, start, depth, panels.data());
      for (; row < p_.rows; ++row) multiply_rows<1>(row, start, depth, panels.data());
    }
  }

 private:
  /// The last panel is padded with zeros. A wide row of zeros, such as that of a ReLU that is off, is left out.
  DEEPT_INLINE void pack(Index start, Index depth, T* panels) {
    packed_ = 0;
    for (Index k = 0; k < depth; ++k) {
      const T* from = b_ + (start + k) * p_.b.row_stride;
      if (columns_ >= span && from[0] == 0 && is_zero(from)) continue;
      T* to = panels + packed_ * span;
      terms_[packed_++] = k;
      Index j = 0;
      for (Register left, right; j + span <= columns_; j += span, to += panel_size) {
        R::load(left, from + j);
        R::load(right, from + j + lanes);
        R::store(left, to);
        R::store(right, to + lanes);
      }
      if (j == columns_) continue;
      R::store(Register{}, to);
      R::store(Register{}, to + lanes);
      std::copy(from + j, from + columns_, to);
    }
  }

  DEEPT_INLINE bool is_zero(const T* row) const {
    Register some;
    R::load(some, row + columns_ - lanes);
    auto found = some != 0;
    for (Index j = 0; j + lanes < columns_; j += lanes) {
      R::load(some, row + j);
      found |= some != 0;
    }
    std::array<std::uint64_t, Bytes / 8> words;
    std::memcpy(words.data(), &found, Bytes);
    return std::accumulate(words.begin(), words.end(), std::uint64_t{0}, std::bit_or()) == 0;
  }

  void pack_transposed(Index start, Index depth, T* panels) {
    std::iota(terms_.begin(), terms_.begin() + depth, 0);
    packed_ = depth;
    if (columns_ % span != 0) std::fill_n(panels + columns_ / span * panel_size, depth * span, T(0));
    for (Index j = 0; j < columns_; ++j) {
      const T* from = b_ + j * p_.b.row_stride + start;
      T* to = panels + j / span * panel_size + j % span;
      for (Index k = 0; k < depth; ++k) to[k * span] = from[k];
    }
  }

  /// A panel's width from `offset` on, which may be past the end.
  DEEPT_INLINE static void prefetch(const T* base, Index offset) {
    const std::uintptr_t end = reinterpret_cast<std::uintptr_t>(base) + (offset + span - 1) * sizeof(T);
    DEEPT_UNROLL
    for (int back = 0; back < 2 * Bytes; back += 64)
      __builtin_prefetch(reinterpret_cast<const void*>(end - back), 0, 2);  // NOLINT(performance-no-int-to-ptr)
  }

  template <int Rows>
  DEEPT_INLINE void multiply_rows(Index row, Index start, Index depth, const T* panel) const {
    const Index a_stride = p_.a.row_stride, b_stride = p_.b.row_stride, c_stride = p_.c.row_stride, rows = p_.rows;
    const T *a = a_ + row * a_stride + start, *later_c = row + Rows < rows ? c_ + (row + Rows) * c_stride : next_c_;
    const T* later_b = start + depth < p_.depth ? b_ + (start + depth) * b_stride : next_b_;
    const bool streams = p_.columns > 4 * span && !p_.transpose_b;
    const Index end = p_.lower_only ? std::min(columns_, row + Rows - first_) : columns_;
    const Index terms = packed_, stride = streams ? (terms + Rows - 1) / Rows : terms;
    for (Index j = 0; j < end; j += span, panel += panel_size) {
      Register left[Rows] = {}, right[Rows] = {};
      for (Index k = 0, r = 0; r < (streams ? Rows : 1); ++r) {
        // The hardware cannot follow so many rows. What comes next is asked for a little at a time, amid the sums.
        if (streams) prefetch(later_c, r * c_stride + j);
        for (Index ahead = row + r; streams && ahead < depth; ahead += rows) prefetch(later_b, ahead * b_stride + j);
        for (const Index stop = std::min(k + stride, terms); k < stop; ++k) {
          Register first, second;
          R::load(first, panel + k * span);
          R::load(second, panel + k * span + lanes);
          const Index term = terms_[k];
          DEEPT_UNROLL
          for (int i = 0; i < Rows; ++i) {
            left[i] += a[i * a_stride + term] * first;
            right[i] += a[i * a_stride + term] * second;
          }
        }
      }
      DEEPT_UNROLL
      for (int i = 0; i < Rows; ++i)
        put(left[i], right[i], c_ + (row + i) * c_stride + j, columns_ - j, p_.accumulate || start > 0);
    }
  }

  DEEPT_INLINE static void put(const Register& left, const Register& right, T* c, Index count, bool add) {
    if (count < span) {
      T sums[span];
      R::store(left, sums);
      R::store(right, sums + lanes);
      return put_few(sums, c, count, add);
    }
    Register first = left, second = right;
    if (add) {
      R::load(first, c);
      R::load(second, c + lanes);
      first += left;
      second += right;
    }
    R::store(first, c);
    R::store(second, c + lanes);
  }

  [[gnu::noinline]] static void put_few(const T* sums, T* c, Index count, bool add) {
    if (!add) return static_cast<void>(std::copy_n(sums, count, c));
    DEEPT_OMP(simd)
    for (Index j = 0; j < count; ++j) c[j] += sums[j];
  }

  const MatrixProduct<T>& p_;
  Index first_, columns_;
  const T *a_, *b_;
  T* c_;
  const T *next_b_, *next_c_;
  Index packed_ = 0;
  std::array<Index, max_depth> terms_;  // the row of `b` in each row of the panels
};

/// For a transposed `b` that is not worth copying: dot products of a few rows of each, at least one register long.
template <class T, int Bytes>
class DotKernel {
  using R = Registers<T, Bytes>;
  using Register = typename R::Register;
  static constexpr int height = Bytes == 64 ? 4 : 2, width = 4;
  static constexpr Index lanes = R::lanes, max_depth = 4096 / sizeof(T);

 public:
  DEEPT_INLINE explicit DotKernel(const ProductTile<T>& tile) : tile_(tile), p_(tile.product) {}

  DEEPT_INLINE void multiply() const {
    const T *a = tile_.a(), *b = tile_.b();
    T* c = tile_.c();
    for (Index start = 0, end = 0; start < p_.depth; start = end) {
      end = p_.depth - start < max_depth + lanes ? p_.depth : start + max_depth;
      for (Index j = 0; j < tile_.columns(); j += width) {
        for (Index i = p_.lower_only ? tile_.first + j : 0; i < p_.rows; i += height) {
          multiply_block(a + i * p_.a.row_stride, b + j * p_.b.row_stride, c + i * p_.c.row_stride + j, start, end,
                         std::min<Index>(height, p_.rows - i), std::min<Index>(width, tile_.columns() - j));
        }
      }
    }
  }

 private:
  /// Past the last row or column, the sums repeat it and are dropped.
  DEEPT_INLINE void multiply_block(const T* a, const T* b, T* c, Index start, Index end, Index rows,
                                   Index columns) const {
    const T *of_a[height], *of_b[width];
    DEEPT_UNROLL
    for (int i = 0; i < height; ++i) of_a[i] = a + std::min<Index>(i, rows - 1) * p_.a.row_stride;
    DEEPT_UNROLL
    for (int j = 0; j < width; ++j) of_b[j] = b + std::min<Index>(j, columns - 1) * p_.b.row_stride;
    Register sums[height][width] = {};
    Index k = start;
    for (; k + lanes <= end; k += lanes) add_terms<false>(sums, of_a, of_b, k, 0);
    if (k < end) add_terms<true>(sums, of_a, of_b, end - lanes, k + lanes - end);
    const bool add = p_.accumulate || start > 0;
    DEEPT_UNROLL
    for (int i = 0; i < height; ++i) {
      DEEPT_UNROLL
      for (int j = 0; j < width; ++j) {
        if (i < rows && j < columns)
          c[i * p_.c.row_stride + j] = (add ? c[i * p_.c.row_stride + j] : 0) + R::sum_of(sums[i][j]);
      }
    }
  }

  /// The last register overlaps the one before it, so its first lanes are `done`.
  template <bool Overlaps>
  DEEPT_INLINE static void add_terms(Register (&sums)[height][width], const T* const* of_a, const T* const* of_b,
                                     Index k, Index done) {
    static constexpr T numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Register lane, right[width];
    R::load(lane, numbers);
    DEEPT_UNROLL
    for (int j = 0; j < width; ++j) R::load(right[j], of_b[j] + k);
    DEEPT_UNROLL
    for (int i = 0; i < height; ++i) {
      Register left;
      R::load(left, of_a[i] + k);
      // An infinity in a lane that is done now makes NaN, in a sum that was not finite anyway.
      if constexpr (Overlaps) left = lane < static_cast<T>(done) ? Register{} : left;
      DEEPT_UNROLL
      for (int j = 0; j < width; ++j) sums[i][j] += left * right[j];
    }
  }

  const ProductTile<T>& tile_;
  const MatrixProduct<T>& p_;
};

}  // namespace deept::detail
