#pragma once

#include <deept/verify/attacks/gradient_attack.hpp>
#include <deept/verify/attacks/search_region.hpp>
#include <deept/verify/perturbation.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr double attacked_radius = 1 - 1e-9;  ///< as a share of the true one, so that rounding stays inside
inline constexpr double pace_from_edge = 2.0 / 3;
}  // namespace tuning

/// Balls around some entries of an input, with Frank and Wolfe's steps. Each point is a mean of points of the region,
/// so it needs no projection, and the same step serves every norm, clipped or not.
class BallRegion final : public AttackRegion {
 public:
  BallRegion(Eigen::VectorXd input, MovingEntries moving, const Perturbation& perturbation, double radius)
      : input_(std::move(input)),
        moving_(std::move(moving)),
        radius_(radius * tuning::attacked_radius),
        clip_(perturbation.clip) {
    const double far = clip_ ? 0 : infinity<double>;
    const Eigen::ArrayXd own = moving_.part_of(input_);
    const Eigen::ArrayXd lower = (-own - far) / moving_.scales(), upper = (1 - own + far) / moving_.scales();
    for (const auto& [first, count] : moving_.balls())
      balls_.push_back({perturbation.norm, radius_, lower.segment(first, count), upper.segment(first, count)});
  }

  double radius() const { return radius_; }

  Eigen::VectorXd moved_by(const Eigen::ArrayXd& step) const {
    Eigen::ArrayXd part = moving_.part_of(input_) + step * moving_.scales();
    if (clip_) part = part.max(0.0).min(1.0);  // against rounding
    Eigen::VectorXd x = input_;
    x(moving_.entries()) = part.matrix();
    return x;
  }

  Eigen::VectorXd centre() const override { return input_; }

  Descent random_descent(int steps, std::mt19937& random) const override {
    Eigen::ArrayXd noise(moving_.size());
    for (double& value : noise) value = std::normal_distribution<>()(random);
    return {moved_by(farthest(noise)), steps, tuning::pace_from_edge};
  }

  Eigen::VectorXd step(const Descent& descent, int k, const Eigen::VectorXd& x,
                       const Eigen::VectorXd& slope) const override {
    const Eigen::ArrayXd now = moving_.step(input_, x), best = farthest(-moving_.part_of(slope) * moving_.scales());
    return moved_by(now + 2 / (k + 2 / descent.pace) * (best - now));
  }

  /// A mean of steps towards each inequality in turn would fall short of the edge.
  double memory(int k) const override { return k / (k + 2.0); }

 private:
  Eigen::ArrayXd farthest(Eigen::ArrayXd direction) const {
    for (std::size_t k = 0; k < balls_.size(); ++k) {
      auto part = direction.segment(moving_.balls()[k].first, moving_.balls()[k].count);
      part = balls_[k].farthest(part);
    }
    return direction;
  }

  Eigen::VectorXd input_;
  MovingEntries moving_;
  double radius_;
  bool clip_;
  std::vector<SearchRegion> balls_;
};

}  // namespace deept::detail
