#pragma once

#include <cmath>

#include <deept/backend/rounding/roundoff.hpp>

namespace deept::detail {

inline constexpr double ridge_growth = 8;

/// What is added to the diagonal of a matrix of order `n`.
template <class T>
DEEPT_HD double ridge_for(Index n, double trace, double share) {
  return share * trace + n * smallest_normal<T>;
}

/// Gives matrix `k` of a batch a factor `L` with `L L' >= Q`. Rounding leaves a singular `Q` slightly indefinite, so
/// its diagonal is raised until `try_factor(Q, ridge, L)` succeeds on `Q + ridge I`. If it never does, `L` is infinite.
template <class T, class TryFactor>
DEEPT_HD void factor_with_ridge(const CholeskyBatch<T>& batch, Index k, TryFactor try_factor) {
  const Index n = batch.order;
  const T* Q = batch.matrices + k * n * n;
  T* L = batch.factors + k * n * n;
  double trace = 0;
  for (Index i = 0; i < n; ++i) trace += Q[i * (n + 1)];
  if (trace == 0) return;
  // NOLINTNEXTLINE(bugprone-float-loop-counter): powers of two are exact
  for (double share = least_ridge<T>; share < 1; share *= ridge_growth) {
    if (try_factor(Q, ridge_for<T>(n, trace, share), L)) return;
  }
  for (Index e = 0; e < n * n; ++e) L[e] = infinity<T>;
}

}  // namespace deept::detail
