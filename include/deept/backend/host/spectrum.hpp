#pragma once

#include <cmath>

#include <deept/backend/host/cholesky.hpp>

namespace deept::detail {

/// A number just below every eigenvalue of the matrix that `symmetric` is, or was rounded from, by bisection.
/// If Cholesky's method succeeds on `S`, then `S + E >= 0` for some `E` whose norm is a small share of the trace.
template <class = void>
double eigenvalue_floor(const Eigen::MatrixXd& symmetric) {
  const Index n = symmetric.rows();
  const double reach = above(symmetric.norm(), symmetric.size());
  double low = -reach, high = reach;
  for (int halving = 0; halving < 44; ++halving) {
    const double middle = low / 2 + high / 2;
    Eigen::MatrixXd shifted = symmetric;
    for (Index i = 0; i < n; ++i) shifted(i, i) -= middle;
    (factor_in_place(shifted) ? low : high) = middle;
  }
  double trace = 0;
  for (Index i = 0; i < n; ++i) trace += std::abs(symmetric(i, i) - low);
  return low - above(sum_error(n) * trace + sum_error(0) * reach);
}

/// An upper bound on the largest singular value of `a`.
template <class = void>
double spectral_norm(const Eigen::MatrixXd& a) {
  const double largest = a.cwiseAbs().maxCoeff(), scale = largest > 0 ? largest : 1;  // or fourth powers underflow
  const Eigen::MatrixXd unit = a / scale;
  return above(scale * std::sqrt(sum_error(a.cols()) * unit.squaredNorm() - eigenvalue_floor(-gram_of(unit))));
}

}  // namespace deept::detail
