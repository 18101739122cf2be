#pragma once

#include <Eigen/LU>
#include <vector>

#include <deept/backend/backend.hpp>
#include <deept/backend/host/matrix.hpp>
#include <deept/backend/openmp.hpp>

namespace deept::detail {

/// While this lives Eigen uses one thread, so that its results do not depend on how many there are.
class OneThread {
 public:
  OneThread() { set_threads(1); }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;
  ~OneThread() { set_threads(before_); }

 private:
  int before_ = thread_count();
};

namespace tuning {
inline constexpr Index largest_undivided = 24;  ///< order of a matrix that Eigen inverts as quickly
inline constexpr double tolerable_residual = 0x1p-43;
}  // namespace tuning

/// By Schur complements, so that most of the work is the backend's product. It pivots only within small blocks.
template <class = void>
Eigen::MatrixXd inverted_by_halves(const Eigen::MatrixXd& a) {
  if (a.rows() <= tuning::largest_undivided) return a.partialPivLu().inverse();
  const Index n = a.rows() / 2, m = a.rows() - n;
  const Eigen::MatrixXd first = inverted_by_halves(a.topLeftCorner(n, n));
  const Eigen::MatrixXd right = product_of(first, a.topRightCorner(n, m)),
                        left = product_of(a.bottomLeftCorner(m, n), first);
  const Eigen::MatrixXd second =
      inverted_by_halves(a.bottomRightCorner(m, m) - product_of(left, a.topRightCorner(n, m)));
  const Eigen::MatrixXd below = product_of(second, left);
  Eigen::MatrixXd inverse(n + m, n + m);
  inverse << first + product_of(right, below), -product_of(right, second), -below, second;
  return inverse;
}

/// The result is not finite if `a` is singular. A monotone matrix seldom needs pivots across its halves.
template <class T = double>
Eigen::MatrixX<T> inverted(const std::type_identity_t<Eigen::MatrixX<T>>& a) {
  if (a.size() == 0) return a;
  const OneThread alone;
  Eigen::MatrixXd inverse = inverted_by_halves(a);
  const Eigen::VectorXd probe = Eigen::VectorXd::LinSpaced(a.rows(), 1, 2);
  if (!image_of(inverse, image_of(a, probe)).isApprox(probe, tuning::tolerable_residual))
    inverse = a.partialPivLu().inverse();
  return inverse;
}

/// The inverse of the rows and columns of `a` at which `chosen` is positive, with zeros elsewhere.
template <class = void>
Eigen::MatrixXd inverted_on(const Eigen::MatrixXd& a, const Eigen::VectorXd& chosen) {
  std::vector<Index> kept;
  for (Index i = 0; i < chosen.size(); ++i) {
    if (chosen[i] > 0) kept.push_back(i);
  }
  Eigen::MatrixXd result = Eigen::MatrixXd::Zero(a.rows(), a.cols());
  result(kept, kept) = inverted(a(kept, kept));
  return result;
}

}  // namespace deept::detail
