#pragma once

#include <algorithm>
#include <limits>
#include <optional>

#include <deept/backend/backend.hpp>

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

/// A row-major `c = a b` is the column-major `c' = b' a'`, so the operands change places and nothing is transposed.
///
/// There is no such call for a batch of two levels (heads and tokens), for results that interleave, or for sizes past
/// 32 bits. cuBLAS's pointer-array form would take the first two, but it needs pointers aligned to 16 bytes, and rows
/// of symbols have any length.
template <class T>
std::optional<BlasCall<T>> as_blas_call(const MatrixProduct<T>& p) {
  if (p.outer > 1 && p.inner > 1) return std::nullopt;
  const auto stride = [&](const auto& batch) { return p.outer > 1 ? batch.outer_stride : batch.inner_stride; };
  // A matrix of one row may come with any row stride, but BLAS wants at least the row's length.
  const auto leading = [](const auto& batch, Index rows, Index columns) {
    return rows > 1 ? batch.row_stride : columns;
  };
  const Index lda = p.transpose_b ? leading(p.b, p.columns, p.depth) : leading(p.b, p.depth, p.columns);
  const Index ldb = leading(p.a, p.rows, p.depth), ldc = leading(p.c, p.rows, p.columns), batches = p.outer * p.inner;
  if (batches > 1 && stride(p.c) < (p.rows - 1) * ldc + p.columns) return std::nullopt;
  if (std::max({p.rows, p.columns, p.depth, lda, ldb, ldc, batches}) > std::numeric_limits<int>::max())
    return std::nullopt;
  return BlasCall<T>{.transpose_a = p.transpose_b,
                     .m = static_cast<int>(p.columns),
                     .n = static_cast<int>(p.rows),
                     .k = static_cast<int>(p.depth),
                     .a = p.b.data,
                     .lda = static_cast<int>(lda),
                     .stride_a = stride(p.b),
                     .b = p.a.data,
                     .ldb = static_cast<int>(ldb),
                     .stride_b = stride(p.a),
                     .beta = T(p.accumulate ? 1 : 0),
                     .c = p.c.data,
                     .ldc = static_cast<int>(ldc),
                     .stride_c = stride(p.c),
                     .batches = static_cast<int>(batches)};
}

}  // namespace deept::detail
