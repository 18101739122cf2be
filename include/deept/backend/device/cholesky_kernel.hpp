#pragma once

#include <cmath>

#include <deept/backend/rounding/ridge.hpp>

namespace deept::detail {

/// Cholesky's method as a kernel, for a backend that has none of its own. It sums in float64.
template <class T>
struct FactorOne {
  CholeskyBatch<T> batch;

  DEEPT_HD void operator()(Index k, Index) const { factor_with_ridge(batch, k, *this); }

  DEEPT_HD bool operator()(const T* Q, double ridge, T* L) const {
    const Index n = batch.order;
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j <= i; ++j) {
        double sum = 0;
        for (Index k = 0; k < j; ++k) sum += static_cast<double>(L[i * n + k]) * L[j * n + k];
        const double rest = Q[i * n + j] + (i == j ? ridge : 0) - sum;
        L[i * n + j] = static_cast<T>(i == j ? std::sqrt(rest) : rest / L[j * n + j]);
      }
      if (!(L[i * n + i] > 0 && L[i * n + i] < infinity<T>)) return false;
    }
    return true;
  }
};

}  // namespace deept::detail
