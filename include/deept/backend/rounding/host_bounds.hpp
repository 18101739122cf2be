#pragma once

#include <Eigen/Core>
#include <cmath>

#include <deept/backend/openmp.hpp>
#include <deept/backend/rounding/roundoff.hpp>

// Bounds on the rounding of small dense algebra on the host.

namespace deept::detail {

/// A number above the exact value of `x`, if that is a sum of `terms` products of one sign, or a short formula without
/// cancellation. It is never 0 for 0.
inline double above(double x, Index terms = 0) { return x + sum_error(terms) * std::abs(x) + underflow_error; }

/// `|a|' |x|`, of which `sum_error` is a share. Each factor is padded, so that the same share covers an underflow
/// in either, however large the other is.
inline double absolute_dot(const Eigen::VectorXd& a, const Eigen::VectorXd& x) {
  double sum = underflow_error;
  for (Index i = 0; i < a.size(); ++i) sum += (std::abs(a[i]) + underflow_error) * (std::abs(x[i]) + underflow_error);
  return sum;
}

/// `|a| |x|`, padded likewise.
inline Eigen::VectorXd absolute_image(const Eigen::MatrixXd& a, const Eigen::VectorXd& x) {
  Eigen::VectorXd result = Eigen::VectorXd::Constant(a.rows(), underflow_error);
  double* sums = result.data();
  const Index rows = a.rows();
  for (Index j = 0; j < a.cols(); ++j) {
    const double *column = a.data() + j * rows, factor = std::abs(x[j]) + underflow_error;
    DEEPT_OMP(simd)
    for (Index i = 0; i < rows; ++i) sums[i] += (std::abs(column[i]) + underflow_error) * factor;
  }
  return result;
}

/// The l2 norm, without overflow or underflow in the squares.
inline double scaled_norm(const Eigen::VectorXd& x) {
  if (!x.allFinite()) return infinity<double>;
  const double largest = x.cwiseAbs().maxCoeff();
  return largest > 0 ? largest * (x / largest).norm() : 0;
}

/// An upper bound on the l2 norm of a vector whose entries are each a sum of `terms` products of one sign.
inline double norm_above(const Eigen::VectorXd& x, Index terms = 0) { return above(scaled_norm(x), x.size() + terms); }

}  // namespace deept::detail
