#pragma once

#include <Eigen/Core>

#include <deept/backend/host/product.hpp>

// Products of small float64 matrices on the host. They use the backend's kernel, since the result of Eigen's own
// depends on the number of threads. To that row-major kernel, a column-major `a b` is `b' a'`.

namespace deept::detail {

inline Eigen::MatrixXd product_of(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b, bool upper_only = false) {
  if (a.size() == 0 || b.size() == 0) return Eigen::MatrixXd::Zero(a.rows(), b.cols());
  Eigen::MatrixXd result(a.rows(), b.cols());
  multiply_on_this_thread<double>({.rows = b.cols(),
                                   .columns = a.rows(),
                                   .depth = a.cols(),
                                   .a = {b.data(), b.rows()},
                                   .b = {a.data(), a.rows()},
                                   .c = {result.data(), a.rows()},
                                   .lower_only = upper_only});
  return result;
}

/// A few columns at a time, since whole rows of a power of two would fight over the cache.
inline Eigen::MatrixXd transposed(const Eigen::MatrixXd& a) {
  constexpr Index step = 8;
  Eigen::MatrixXd result(a.cols(), a.rows());
  for (Index first = 0; first < a.cols(); first += step) {
    for (Index i = 0; i < a.rows(); ++i) {
      for (Index j = first; j < std::min(first + step, a.cols()); ++j) result(j, i) = a(i, j);
    }
  }
  return result;
}

inline Eigen::MatrixXd mirrored_upper(Eigen::MatrixXd a) {
  for (Index j = 1; j < a.cols(); ++j) a.row(j).head(j) = a.col(j).head(j);
  return a;
}

/// `a b'`, for factors that make it symmetric. The result is exactly so.
inline Eigen::MatrixXd symmetric_product_of(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
  return mirrored_upper(product_of(a, transposed(b), /*upper_only=*/true));
}

/// `a a'`.
inline Eigen::MatrixXd gram_of(const Eigen::MatrixXd& a) { return symmetric_product_of(a, a); }

/// `a x`, as a sum of its own, which the rounding bounds assume. Eigen would add its terms to those around it.
inline Eigen::VectorXd image_of(const Eigen::MatrixXd& a, const Eigen::VectorXd& x) { return a * x; }

/// `a' x`, likewise.
inline Eigen::VectorXd transposed_image_of(const Eigen::MatrixXd& a, const Eigen::VectorXd& x) {
  return a.transpose() * x;
}

}  // namespace deept::detail
