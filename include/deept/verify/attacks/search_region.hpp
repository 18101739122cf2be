#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <deept/backend/host/order.hpp>
#include <deept/domain/symbols.hpp>

namespace deept::detail {

/// The steps that an attack may take: a ball around 0, cut by a box that holds 0 and may be infinite.
struct SearchRegion {
  NormKind norm;
  double radius;
  Eigen::ArrayXd lower;
  Eigen::ArrayXd upper;

  /// The step that goes farthest along `direction`.
  Eigen::ArrayXd farthest(const Eigen::ArrayXd& direction) const {
    const Eigen::ArrayXd room = (direction > 0).select(upper, -lower).min(radius), size = direction.abs();
    if (!(size.maxCoeff() > 0 && size.allFinite())) return Eigen::ArrayXd::Zero(size.size());
    if (norm == NormKind::linf) return direction.sign() * room;
    return direction.sign() * (norm == NormKind::l1 ? fill_largest_first(size, room) : fill_in_proportion(size, room));
  }

 private:
  Eigen::ArrayXd fill_largest_first(const Eigen::ArrayXd& size, const Eigen::ArrayXd& room) const {
    Eigen::ArrayXd step(size.size());
    double left = radius;
    for (const Index i : ascending_order(size.size(), [&](Index k) { return -size[k]; }))
      left -= step[i] = std::min(room[i], left);
    return step;
  }

  /// `min(t size, room)` for the `t` that uses up the radius. Each round spreads what the full entries leave.
  Eigen::ArrayXd fill_in_proportion(const Eigen::ArrayXd& size, const Eigen::ArrayXd& room) const {
    constexpr int most_rounds = 8;
    const Eigen::ArrayXd unit = size / size.maxCoeff();
    Eigen::ArrayXd step = Eigen::ArrayXd::Zero(size.size());
    for (int round = 0; round < most_rounds; ++round) {
      const auto full = (step >= room).eval();
      const double free = full.select(0, unit).square().sum(),
                   left = radius * radius - full.select(room, 0).square().sum();
      if (!(free > 0 && left > 0)) break;
      step = (unit * std::sqrt(left / free)).min(room).max(step);
    }
    return step;
  }
};

}  // namespace deept::detail
