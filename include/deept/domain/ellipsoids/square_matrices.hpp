#pragma once

#include <algorithm>
#include <cmath>

#include <deept/backend/device/cholesky_kernel.hpp>
#include <deept/domain/storage/dual_norm.hpp>

namespace deept::detail {

/// A batch of small row-major square matrices.
template <Backend B>
struct SquareMatrices {
  Index order;
  Buffer<B> values;

  Index area() const { return order * order; }
  Index count() const { return values.size() / area(); }
  /// As a kernel of the matrix and the place in it.
  Coefficients<ScalarOf<B>> cells() const { return {values.data(), area()}; }
};

/// Each matrix times its `order` rows of `right`.
template <Backend B>
Buffer<B> apply(const SquareMatrices<B>& a, const Buffer<B>& right) {
  const Index n = a.order, width = right.size() / (a.count() * n);
  Buffer<B> result(right.size());
  B::multiply({.outer = a.count(),
               .rows = n,
               .columns = width,
               .depth = n,
               .a = {a.values.data(), n, n * n},
               .b = {right.data(), width, n * width},
               .c = {result.data(), width, n * width}});
  return result;
}

template <Backend B>
SquareMatrices<B> operator*(const SquareMatrices<B>& a, const SquareMatrices<B>& b) {
  return {a.order, apply(a, b.values)};
}

/// Adds `A A'` to each matrix, where `A` is its `order` rows of `rows`. The sums must then be `mirrored`.
template <Backend B>
void add_lower_grams(const SquareMatrices<B>& sums, const Buffer<B>& rows) {
  const Index n = sums.order, width = rows.size() / (sums.count() * n);
  const MatrixBatch<const ScalarOf<B>> a{rows.data(), width, n * width};
  B::multiply({.outer = sums.count(),
               .rows = n,
               .columns = n,
               .depth = width,
               .a = a,
               .b = a,
               .c = {sums.values.data(), n, n * n},
               .transpose_b = true,
               .accumulate = true,
               .lower_only = true});
}

/// Fills in, in place, what `add_lower_grams` left out.
template <Backend B>
SquareMatrices<B> mirrored(SquareMatrices<B> sums) {
  constexpr Index rows_in_cache = 16;  // whatever their stride
  const Index n = sums.order, step = runs_on_host<B> ? rows_in_cache : n;
  auto* cell = sums.values.data();
  for (Index top = 0; top < n; top += step) {
    const Index bottom = std::min(top + step, n);
    B::for_each(sums.count() * bottom, bottom - top, [=] DEEPT_HD(Index line, Index k) {
      auto* matrix = cell + line / bottom * n * n;
      const Index i = line % bottom, j = top + k;
      if (i < j) matrix[i * n + j] = matrix[j * n + i];
    });
  }
  return sums;
}

template <Backend B>
SquareMatrices<B> grams(const Buffer<B>& rows, Index count, Index order) {
  SquareMatrices<B> result{order, filled<B>(count, order * order, 0)};
  add_lower_grams(result, rows);
  return mirrored(std::move(result));
}

/// `factors[g] a_g + shift I`.
template <Backend B>
SquareMatrices<B> scaled(const SquareMatrices<B>& a, const Buffer<B>& factors, ScalarOf<B> shift = 0) {
  const auto cell = a.cells();
  const auto* factor = factors.data();
  const Index n = a.order;
  return {n, tabulate<B>(a.count() * n, n, [=] DEEPT_HD(Index r, Index k) {
            return factor[r / n] * cell.data[r * n + k] + (k == r % n ? shift : 0);
          })};
}

template <Backend B>
Buffer<B> root_traces(const SquareMatrices<B>& a) {
  const auto cell = a.cells();
  const Index step = a.order + 1;
  return roots_of_sums<B>(a.count(), a.order, [=] DEEPT_HD(Index g, Index k) { return cell(g, k * step); });
}

template <Backend B>
Buffer<B> frobenius_norms(const SquareMatrices<B>& a) {
  return row_lengths(a.values, a.count());
}

/// How far each ellipsoid reaches along each axis.
template <Backend B>
Buffer<B> extents_of(const SquareMatrices<B>& a) {
  const auto cell = a.cells();
  const Index step = a.order + 1;
  return tabulate<B>(a.count(), a.order, [=] DEEPT_HD(Index g, Index k) { return std::sqrt(cell(g, k * step)); });
}

/// A lower triangular `L` with `L L' >= q`, for each positive semidefinite `q`. It is infinite if that fails.
template <Backend B>
SquareMatrices<B> cholesky_factors(const SquareMatrices<B>& q) {
  const SquareMatrices<B> factors{q.order, filled<B>(q.count(), q.area(), 0)};
  const CholeskyBatch<ScalarOf<B>> batch{q.count(), q.order, q.values.data(), factors.values.data()};
  if constexpr (requires { B::factor(batch); }) {
    B::factor(batch);
  } else {
    B::for_each(batch.count, 1, FactorOne<ScalarOf<B>>{batch});
  }
  return factors;
}

/// Writes the inverse of the part of each `lower` that has `size` rows and columns from `first` on. The inverse of
/// `[A 0; C D]` has `-D^-1 C A^-1` below those of `A` and `D`, so nearly all the work is in matrix products.
template <Backend B>
void invert_part(const SquareMatrices<B>& lower, const SquareMatrices<B>& result, Index first, Index size) {
  constexpr Index few_rows = 32;
  const Index n = lower.order, count = lower.count(), top = size / 2, rest = size - top;
  const auto* in = lower.values.data() + first * (n + 1);
  auto* out = result.values.data() + first * (n + 1);
  if (size <= few_rows) {
    return for_each_index<B>(count * size, [=] DEEPT_HD(Index column) {
      const Index start = column / size * n * n, j = column % size;
      for (Index i = j; i < size; ++i) {
        double sum = i == j ? 1 : 0;
        for (Index k = j; k < i; ++k) sum -= static_cast<double>(in[start + i * n + k]) * out[start + k * n + j];
        const double pivot = in[start + i * n + i];
        out[start + i * n + j] = static_cast<ScalarOf<B>>(pivot == 0 ? 0 : sum / pivot);
      }
    });
  }
  invert_part(lower, result, first, top);
  invert_part(lower, result, first + top, rest);
  const Buffer<B> half(count * rest * top);
  B::multiply({.outer = count,
               .rows = rest,
               .columns = top,
               .depth = top,
               .a = {in + top * n, n, n * n},
               .b = {out, n, n * n},
               .c = {half.data(), top, rest * top}});
  const Buffer<B> negated = times(half, -1);
  B::multiply({.outer = count,
               .rows = rest,
               .columns = top,
               .depth = rest,
               .a = {out + top * (n + 1), n, n * n},
               .b = {negated.data(), top, rest * top},
               .c = {out + top * n, n, n * n}});
}

/// The inverses of lower triangular matrices, or 0 for a matrix of zeros.
template <Backend B>
SquareMatrices<B> triangular_inverses(const SquareMatrices<B>& lower) {
  const SquareMatrices<B> result{lower.order, filled<B>(lower.count() * lower.order, lower.order, 0)};
  invert_part(lower, result, 0, lower.order);
  return result;
}

}  // namespace deept::detail
