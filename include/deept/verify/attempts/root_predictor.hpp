#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace deept::detail {

namespace tuning {
inline constexpr double flattened_loss = 0.55;  ///< in logarithms, as are the next five
inline constexpr double close_radii = 0.25;
inline constexpr double close_losses = 0.06;
inline constexpr double far_below_goal = 0.5;
inline constexpr double least_exponent = 0.05;
inline constexpr int prediction_range = 40;
inline constexpr double most_allowance = 0.6;  ///< as a share of the full margin
inline constexpr double least_power = 1.5;     ///< of the radius in the exponent
inline constexpr double power_growth = 1.35;   ///< beyond that between two passes
inline constexpr int prediction_halvings = 50;
}  // namespace tuning

/// Predicts the radius at which a margin falls to a given level, from the passes nearest that level.
///
/// Near it, the share of the margin that is lost grows as if towards a pole, so in logarithms a rational function
/// through three passes fits it well. Far below, the loss is `slope radius exp(k radius^power)`, with a power that
/// rises with that exponent.
class RootPredictor {
 public:
  /// The margin at radius 0, and how fast it falls there, if that is known.
  explicit RootPredictor(double full_margin, double fall = 0) : full_(full_margin), slope_(fall / full_margin) {}

  bool knows_slope() const { return slope_ > 0; }
  bool knows_steepness() const { return points_.size() > 1; }

  /// Ignores a pass that lost far too much, where a bounded activation has flattened the curve. Returns whether it
  /// was kept.
  bool add(double radius, double margin) {
    const Point point{std::log(radius), std::log(1 - margin / full_)};
    if (!(std::isfinite(point.loss) && point.loss < tuning::flattened_loss)) return false;
    points_.push_back(point);
    return true;
  }

  /// Forgets its passes, for a search on a margin of much the same shape.
  void restart() {
    const std::vector<Point> nearest = well_apart(nearest_to(0));
    if (nearest.size() > 1) steepness_ = std::fmax(slope_between(nearest[0], nearest[1]), 1);
    points_.clear();
  }

  /// Where the margin is `-allowance`: the prediction of highest order that lies between `low` and `high`, or NaN.
  double predict(double allowance, double low, double high) const {
    const double goal = goal_for(allowance);
    std::vector<Point> nearest = well_apart(nearest_to(goal));
    for (std::size_t count = std::min<std::size_t>(nearest.size(), 3); count > 0; --count) {
      nearest.resize(count);
      const double radius = std::exp(root_through(nearest, goal));
      if (low < radius && radius < high) return radius;
    }
    return NAN;
  }

  /// Whether the two nearest passes are close together, and their line reaches `-allowance` by `radius`.
  bool shows_root_by(double radius, double allowance) const {
    const double goal = goal_for(allowance);
    std::vector<Point> nearest = nearest_to(goal);
    if (nearest.size() < 2 || std::abs(nearest[0].radius - nearest[1].radius) > tuning::close_radii) return false;
    nearest.resize(2);
    return slope_between(nearest[0], nearest[1]) > 0 && inverse_at(nearest, goal, 1) <= std::log(radius);
  }

 private:
  /// In logarithms.
  struct Point {
    double radius;
    double loss;
  };

  double goal_for(double allowance) const { return std::log1p(std::min(allowance / full_, tuning::most_allowance)); }

  std::vector<Point> nearest_to(double goal) const {
    std::vector<Point> nearest;
    for (const Point& point : points_) {
      const auto nearer = [&](const Point& other) { return std::abs(point.loss - goal) < std::abs(other.loss - goal); };
      nearest.insert(std::find_if(nearest.begin(), nearest.end(), nearer), point);
    }
    return nearest;
  }

  /// A margin is a little jagged, so two passes that are close tell nothing of its slope, unless they are all there is.
  static std::vector<Point> well_apart(std::vector<Point> points) {
    for (std::size_t k = 1; k < points.size() && points.size() > 2; ++k) {
      const auto close = [&](const Point& other) {
        return std::abs(other.loss - points[k].loss) < tuning::close_losses;
      };
      if (std::any_of(points.begin(), points.begin() + k, close)) points.erase(points.begin() + k--);
    }
    return points;
  }

  static double slope_between(const Point& a, const Point& b) { return (b.loss - a.loss) / (b.radius - a.radius); }

  double exponent_at(const Point& point) const { return point.loss - point.radius - std::log(slope_); }

  double root_through(std::vector<Point> points, double goal) const {
    const auto far_below = [&](const Point& point) {
      return point.loss < goal - tuning::far_below_goal && exponent_at(point) > tuning::least_exponent;
    };
    if (!knows_slope() || !std::all_of(points.begin(), points.end(), far_below))
      return inverse_at(points, goal, steepness_);
    double power = tuning::least_power + 2 * exponent_at(points[0]);
    for (Point& point : points) point.loss = std::log(exponent_at(point));
    if (points.size() > 1) power = tuning::power_growth * slope_between(points[0], points[1]);
    points.resize(1);
    // The exponent that reaches the goal falls as the radius grows, and is 0 at `high`.
    double high = goal - std::log(slope_), low = high - tuning::prediction_range;
    for (int halving = 0; halving < tuning::prediction_halvings; ++halving) {
      const double middle = (low + high) / 2;
      (inverse_at(points, std::log(exponent_at({middle, goal})), power) > middle ? low : high) = middle;
    }
    return low;
  }

  /// The radius at which a rational function through the points reaches `goal`. With one point it has this `steepness`.
  static double inverse_at(const std::vector<Point>& points, double goal, double steepness) {
    const Point& first = points[0];
    if (points.size() > 1) steepness = slope_between(first, points[1]);
    if (points.size() > 2)
      steepness -=
          (points[1].loss - goal) * (slope_between(first, points[2]) - steepness) / (points[2].loss - points[1].loss);
    return first.radius - (first.loss - goal) / steepness;
  }

  double full_;
  double slope_;
  double steepness_ = 1;  // of the loss over the radius, in logarithms, until two passes show it
  std::vector<Point> points_;
};

}  // namespace deept::detail
