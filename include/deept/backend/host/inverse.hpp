#pragma once

#include <Eigen/LU>
#include <vector>

#include <deept/backend/backend.hpp>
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

/// The result is not finite if `a` is singular.
template <class T = double>
Eigen::MatrixX<T> inverted(const std::type_identity_t<Eigen::MatrixX<T>>& a) {
  if (a.size() == 0) return a;
  const OneThread alone;
  return a.partialPivLu().inverse();
}

/// The inverse of the rows and columns of `a` at which `chosen` is positive, with zeros elsewhere.
inline Eigen::MatrixXd inverted_on(const Eigen::MatrixXd& a, const Eigen::VectorXd& chosen) {
  std::vector<Index> kept;
  for (Index i = 0; i < chosen.size(); ++i) {
    if (chosen[i] > 0) kept.push_back(i);
  }
  Eigen::MatrixXd result = Eigen::MatrixXd::Zero(a.rows(), a.cols());
  result(kept, kept) = inverted(a(kept, kept));
  return result;
}

}  // namespace deept::detail
