#pragma once

#include <Eigen/Core>
#include <functional>
#include <vector>

#include <deept/domain/origin.hpp>

namespace deept::test {

/// A transformer's promise, on the host: for all symbols `xi` in their balls, with `x = x0 + X xi`, each entry of
/// `directions * exact(x)` lies within `slack` of that of `y0 + Y xi`.
struct Promise {
  std::vector<OriginPtr> origins;
  Eigen::VectorXd x0;
  Eigen::MatrixXd X;
  Eigen::MatrixXd directions;
  Eigen::VectorXd y0;
  Eigen::MatrixXd Y;
  Eigen::VectorXd slack;
  std::function<Eigen::VectorXd(const Eigen::VectorXd&)> exact;
};

/// The most by which the promise was seen to fail, relative to the size of the numbers involved; infinite after NaN.
/// Random points never get near the edge of a bound, so this also climbs towards it from some of them.
double worst_violation(const Promise& promise, unsigned seed);

}  // namespace deept::test
