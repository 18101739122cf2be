#pragma once

#include <Eigen/Core>
#include <cmath>
#include <utility>
#include <vector>

#include <deept/backend/backend.hpp>
#include <deept/backend/openmp.hpp>

namespace deept::detail {

/// By Gauss-Jordan elimination on columns, with pivoting. The result is not finite if `a` is singular.
inline Eigen::MatrixXd inverted(Eigen::MatrixXd a) {
  const Index n = a.rows();
  std::vector<Index> pivots(n);
  for (Index k = 0; k < n; ++k) {
    pivots[k] = k;
    for (Index j = k + 1; j < n; ++j) pivots[k] = std::abs(a(k, j)) > std::abs(a(k, pivots[k])) ? j : pivots[k];
    a.col(k).swap(a.col(pivots[k]));
    const double scale = 1 / a(k, k);
    a.col(k) *= scale;
    const double* pivot = a.col(k).data();
    for (Index j = 0; j < n; ++j) {
      if (j == k) continue;
      double* column = a.col(j).data();
      const double factor = column[k];
      DEEPT_OMP(simd)
      for (Index i = 0; i < n; ++i) column[i] -= factor * pivot[i];
      column[k] = -factor * scale;
    }
    a(k, k) = scale;
  }
  for (Index k = n - 1; k >= 0; --k) a.row(k).swap(a.row(pivots[k]));
  return a;
}

/// The inverse of the rows and columns of `a` at which `chosen` is positive, with zeros elsewhere.
inline Eigen::MatrixXd inverted_on(const Eigen::MatrixXd& a, const Eigen::VectorXd& chosen) {
  std::vector<Index> kept;
  for (Index i = 0; i < chosen.size(); ++i) {
    if (chosen[i] > 0) kept.push_back(i);
  }
  const Index count = std::ssize(kept);
  Eigen::MatrixXd block(count, count), result = Eigen::MatrixXd::Zero(a.rows(), a.cols());
  for (Index j = 0; j < count; ++j) {
    for (Index i = 0; i < count; ++i) block(i, j) = a(kept[i], kept[j]);
  }
  block = inverted(std::move(block));
  for (Index j = 0; j < count; ++j) {
    for (Index i = 0; i < count; ++i) result(kept[i], kept[j]) = block(i, j);
  }
  return result;
}

}  // namespace deept::detail
