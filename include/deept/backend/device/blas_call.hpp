#pragma once

#include <limits>
#include <utility>
#include <vector>

#include <deept/backend/backend.hpp>
#include <deept/error.hpp>

namespace deept::detail {

/// The arguments of a strided, batched, column-major GEMM: `C = op(A) B + beta C`, where `C` is `m x n`.
template <class T>
struct BlasCall {
  bool transpose_a;
  int m, n, k;
  const T* a;
  int lda;
  long long stride_a;
  const T* b;
  int ldb;
  long long stride_b;
  T beta;
  T* c;
  int ldc;
  long long stride_c;
  int batches;
};

inline int blas_size(Index size) {
  require<DeviceError>(size <= std::numeric_limits<int>::max(), "a matrix has a size or stride of ", size,
                       ", which is too large for the GPU's libraries");
  return static_cast<int>(size);
}

/// A row-major `c = a b` is the column-major `c' = b' a'`, so the operands change places and nothing is transposed.
///
/// A call has one level of batching. Two levels, such as heads and tokens, take a call for each index of the shorter.
/// cuBLAS's pointer-array form would take them at once, but it needs pointers aligned to 16 bytes, and rows of symbols
/// have any length. The results of a call may interleave, but share no entry.
template <class T>
std::vector<BlasCall<T>> blas_calls(MatrixProduct<T> p) {
  const auto is_even = [&](const auto& batch) { return batch.outer_stride == p.inner * batch.inner_stride; };
  if (is_even(p.a) && is_even(p.b) && is_even(p.c)) p.inner *= std::exchange(p.outer, 1);
  if (p.outer > p.inner) {
    std::swap(p.outer, p.inner);
    std::swap(p.a.outer_stride, p.a.inner_stride);
    std::swap(p.b.outer_stride, p.b.inner_stride);
    std::swap(p.c.outer_stride, p.c.inner_stride);
  }
  // A matrix of one row may come with any row stride, but BLAS wants at least the row's length.
  const auto leading = [](const auto& batch, Index rows, Index columns) {
    return blas_size(rows > 1 ? batch.row_stride : columns);
  };
  std::vector<BlasCall<T>> calls;
  for (Index outer = 0; outer < p.outer; ++outer) {
    calls.push_back({.transpose_a = p.transpose_b,
                     .m = blas_size(p.columns),
                     .n = blas_size(p.rows),
                     .k = blas_size(p.depth),
                     .a = p.b.at(outer, 0),
                     .lda = p.transpose_b ? leading(p.b, p.columns, p.depth) : leading(p.b, p.depth, p.columns),
                     .stride_a = p.b.inner_stride,
                     .b = p.a.at(outer, 0),
                     .ldb = leading(p.a, p.rows, p.depth),
                     .stride_b = p.a.inner_stride,
                     .beta = T(p.accumulate ? 1 : 0),
                     .c = p.c.at(outer, 0),
                     .ldc = leading(p.c, p.rows, p.columns),
                     .stride_c = p.c.inner_stride,
                     .batches = blas_size(p.inner)});
  }
  return calls;
}

/// The arguments of a batched Cholesky factorisation, in place, of the lower triangles of column-major matrices.
struct FactorCall {
  int order;
  double** matrices;  ///< on the device, as all that they point to
  int* statuses;
  int batches;
};

}  // namespace deept::detail
