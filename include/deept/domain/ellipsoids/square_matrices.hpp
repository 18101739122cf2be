#pragma once

#include <algorithm>
#include <cmath>

#include <deept/backend/openmp.hpp>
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
  B::multiply({sums.count(), 1, n, n, width, a, a, {sums.values.data(), n, n * n}, true, true, true});
}

/// Fills in, in place, what `add_lower_grams` left out.
template <Backend B>
SquareMatrices<B> mirrored(SquareMatrices<B> sums) {
  constexpr Index step = 16;  // few enough rows to stay in the cache, whatever their stride
  const Index n = sums.order;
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
  return square_roots(
      fold_each_row<B>(a.count(), a.order, Sum{}, [=] DEEPT_HD(Index g, Index k) { return cell(g, k * step); }));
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

/// In float64, and in independent lanes, which vectorise.
template <class T>
DEEPT_HD double dot_of(const T* a, const T* b, Index n) {
  constexpr Index lanes = 8;
  double sums[lanes] = {}, sum = 0;
  Index k = 0;
  for (; k + lanes <= n; k += lanes) {
    DEEPT_UNROLL
    for (Index lane = 0; lane < lanes; ++lane) sums[lane] += static_cast<double>(a[k + lane]) * b[k + lane];
  }
  for (; k < n; ++k) sum += static_cast<double>(a[k]) * b[k];
  return sum + ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

/// Factors `q + ridge I` into `l`, or returns false.
template <class T>
DEEPT_HD bool try_cholesky(const T* q, double ridge, Index n, T* l) {
  constexpr Index band = 8;  // rows that advance together, so that an earlier one is fetched once for all
  for (Index top = 0; top < n; top += band) {
    const Index bottom = top + band < n ? top + band : n;
    for (Index j = 0; j < bottom; ++j) {
      for (Index i = j > top ? j : top; i < bottom; ++i) {
        const double rest = q[i * n + j] + (i == j ? ridge : 0) - dot_of(l + i * n, l + j * n, j);
        l[i * n + j] = static_cast<T>(i == j ? std::sqrt(rest) : rest / l[j * n + j]);
      }
      if (!(l[j * n + j] > 0 && is_finite(l[j * n + j]))) return false;
    }
  }
  return true;
}

/// A lower triangular `L` with `L L' >= q`, for each positive semidefinite `q`. Rounding leaves a singular `q` slightly
/// indefinite, so its diagonal is raised until the factorisation succeeds. If it never does, `L` is infinite.
template <Backend B>
SquareMatrices<B> cholesky_factors(const SquareMatrices<B>& q) {
  using T = ScalarOf<B>;
  const Index n = q.order;
  const SquareMatrices<B> factors{n, filled<B>(q.count(), n * n, 0)};
  const T* in = q.values.data();
  T* out = factors.values.data();
  // A backend judges by the columns whether threads are worth it, so a matrix has many, and uses the first.
  B::for_each(q.count(), n < 16 ? 1 : std::min<Index>(2 * n * n, 16'384), [=] DEEPT_HD(Index g, Index column) {
    if (column > 0) return;
    double trace = 0;
    for (Index k = 0; k < n; ++k) trace += in[g * n * n + k * (n + 1)];
    if (trace == 0) return;
    for (int power = 2; std::ldexp(double{slack<T>}, power) < 1; power += 3) {
      const double share = std::ldexp(double{slack<T>}, power);
      if (try_cholesky(in + g * n * n, share * trace + n * smallest_normal<T>, n, out + g * n * n)) return;
    }
    for (Index k = 0; k < n * n; ++k) out[g * n * n + k] = infinity<T>;
  });
  return factors;
}

/// The inverses of lower triangular matrices.
template <Backend B>
SquareMatrices<B> triangular_inverses(const SquareMatrices<B>& lower) {
  const Index n = lower.order;
  const SquareMatrices<B> inverses{n, filled<B>(lower.count(), n * n, 0)};
  const auto* in = lower.values.data();
  auto* out = inverses.values.data();
  for_each_index<B>(lower.count() * n, [=] DEEPT_HD(Index column) {
    const Index first = column / n * n * n, j = column % n;
    for (Index i = j; i < n; ++i) {
      double rest = i == j ? 1 : 0;
      for (Index k = j; k < i; ++k) rest -= static_cast<double>(in[first + i * n + k]) * out[first + k * n + j];
      out[first + i * n + j] = static_cast<ScalarOf<B>>(rest / in[first + i * n + i]);
    }
  });
  return inverses;
}

}  // namespace deept::detail
