#pragma once

#include <deept/verify/attacks/gradient_attack.hpp>
#include <deept/verify/attacks/search_region.hpp>
#include <deept/verify/perturbation.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr double attacked_radius = 1 - 1e-9;  ///< as a share of the true one, so that rounding stays inside
inline constexpr double pace_from_edge = 2.0 / 3;
}  // namespace tuning

/// A ball around some entries of an input, with Frank and Wolfe's steps. Each point is a mean of points of the region,
/// so it needs no projection, and the same step serves every norm, clipped or not.
class BallRegion final : public AttackRegion {
 public:
  BallRegion(Eigen::VectorXd input, EntryRange moving, const Perturbation& perturbation, double radius)
      : input_(std::move(input)), moving_(moving), clip_(perturbation.clip) {
    const double far = clip_ ? 0 : infinity<double>;
    steps_ = {perturbation.norm, radius * tuning::attacked_radius, -moving_part(input_) - far,
              1 - moving_part(input_) + far};
  }

  double radius() const { return steps_.radius; }
  Eigen::ArrayXd step_to(const Eigen::VectorXd& x) const { return moving_part(x) - moving_part(input_); }

  Eigen::VectorXd moved_by(const Eigen::ArrayXd& step) const {
    Eigen::VectorXd x = input_;
    auto part = x.segment(moving_.first, moving_.count);
    part += step.matrix();
    if (clip_) part = part.cwiseMax(0).cwiseMin(1);  // against rounding
    return x;
  }

  Eigen::VectorXd centre() const override { return input_; }

  Descent random_descent(int steps, std::mt19937& random) const override {
    Eigen::ArrayXd noise(moving_.count);
    for (double& value : noise) value = std::normal_distribution<>()(random);
    return {moved_by(steps_.farthest(noise)), steps, tuning::pace_from_edge};
  }

  Eigen::VectorXd step(const Descent& descent, int k, const Eigen::VectorXd& x,
                       const Eigen::VectorXd& slope) const override {
    const Eigen::ArrayXd now = step_to(x), best = steps_.farthest(-moving_part(slope));
    return moved_by(now + 2 / (k + 2 / descent.pace) * (best - now));
  }

 private:
  Eigen::ArrayXd moving_part(const Eigen::VectorXd& x) const { return x.segment(moving_.first, moving_.count); }

  Eigen::VectorXd input_;
  EntryRange moving_;
  bool clip_;
  SearchRegion steps_;
};

}  // namespace deept::detail
