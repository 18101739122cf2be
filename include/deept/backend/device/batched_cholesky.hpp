#pragma once

#include <algorithm>

#include <deept/backend/device/blas_call.hpp>
#include <deept/backend/memory/buffer.hpp>
#include <deept/backend/rounding/ridge.hpp>

// Cholesky factors from a device's library. That states no bound on its error, so each factor is checked by its
// residual.

namespace deept::detail {

/// In float64 the first ridge suits any finite matrix, so the host need not wait to see whether it did.
template <class T>
inline constexpr bool one_try_is_enough = sizeof(T) == sizeof(double);

/// One try at the matrices whose `sizes` are not 0, with a ridge of `share` of those. A matrix that succeeds gets its
/// factor, and a size of 0 for the next try. Any other gets an infinite factor. `B` is the device's float64 backend.
template <Backend B, class T>
void try_to_factor(const CholeskyBatch<T>& batch, const Buffer<B>& sizes, double share) {
  const Index count = batch.count, n = batch.order, area = n * n;
  const Index stride = area + area % 2;  // the library may need 16-byte alignment
  const Buffer<B> work(count * stride), lower(count * area), grams(count * area), verdicts(count);
  const Buffer<B, double*> pointers(count);
  const Buffer<B, int> statuses(count);
  double *size = sizes.data(), *cell = work.data(), *root = lower.data(), *gram = grams.data(),
         *verdict = verdicts.data(), **pointer = pointers.data();
  const T* Q = batch.matrices;
  T* L = batch.factors;

  const auto ridge = [=] DEEPT_HD(Index k) { return ridge_for<T>(n, size[k], share); };
  const auto raised = [=] DEEPT_HD(Index k, Index e) {
    const Index i = e / n, j = e % n;
    return Q[k * area + (i > j ? e : j * n + i)] + (i == j ? ridge(k) : 0);
  };
  B::for_each(count, area, [=] DEEPT_HD(Index k, Index e) {
    if (e == 0) pointer[k] = cell + k * stride;
    cell[k * stride + e] = raised(k, e);
  });
  B::Device::factor({blas_size(n), pointer, statuses.data(), blas_size(count)});
  B::for_each(count, area, [=] DEEPT_HD(Index k, Index e) {
    root[k * area + e] = e % n <= e / n ? cell[k * stride + e % n * n + e / n] : 0;
  });

  const MatrixBatch<const double> roots{root, n, area};
  B::multiply({count, 1, n, n, n, roots, roots, {gram, n, area}, /*transpose_b=*/true});
  const auto squared_residual = [=] DEEPT_HD(Index k, Index e) {
    const double residual = (gram[k * area + e] - raised(k, e)) / ridge(k);
    return residual * residual;
  };
  B::reduce(count, area, Sum{}, squared_residual, [=] DEEPT_HD(Index k, double sum) { verdict[k] = sum; });
  const auto holds = [=] DEEPT_HD(Index k) { return verdict[k] <= factor_residual * factor_residual; };
  B::for_each(count, area, [=] DEEPT_HD(Index k, Index e) {
    if (size[k] != 0) L[k * area + e] = holds(k) ? static_cast<T>(root[k * area + e]) : infinity<T>;
  });
  if (one_try_is_enough<T>) return;
  for_each_index<B>(count, [=] DEEPT_HD(Index k) {
    if (holds(k)) size[k] = 0;
  });
}

/// What `factor_with_ridge` does, for a whole batch.
template <Backend B, class T>
void factor_on_device(const CholeskyBatch<T>& batch) {
  const Index n = batch.order;
  const T* Q = batch.matrices;
  const Buffer<B> traces =
      fold_each_row<B>(batch.count, n, Sum{}, [=] DEEPT_HD(Index k, Index i) { return Q[(k * n + i) * n + i]; });
  // NOLINTNEXTLINE(bugprone-float-loop-counter): powers of two are exact
  for (double share = least_ridge<T>; share < 1; share *= ridge_growth) {
    try_to_factor(batch, traces, share);
    if (one_try_is_enough<T> || std::ranges::count(traces.to_host(), 0) == batch.count) return;
  }
}

}  // namespace deept::detail
