#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <Eigen/Core>

#include <deept/backend/backend.hpp>
#include <deept/backend/rounding/roundoff.hpp>

// Boxes of inputs, and planes over them. All rounding here is towards proving less.

namespace deept::detail::branching {

namespace tuning {
inline constexpr double least_free_radius = 0x1p-41;  ///< as a share of an input's size
inline constexpr double least_share_step = 1e-3;
inline constexpr int share_halvings = 10;
}  // namespace tuning

struct Box {
  Eigen::VectorXd lower;
  Eigen::VectorXd upper;

  Index size() const { return lower.size(); }
  double centre(Index i) const { return lower[i] / 2 + upper[i] / 2; }
  double radius(Index i) const { return upper[i] / 2 - lower[i] / 2; }
  double magnitude(Index i) const { return std::max(std::abs(lower[i]), std::abs(upper[i])); }
  /// Whether input `i` has more room than rounding gives it.
  bool is_free(Index i) const { return radius(i) > tuning::least_free_radius * magnitude(i) + underflow_error; }

  Eigen::VectorXd centre() const { return lower / 2 + upper / 2; }
  Eigen::VectorXd nearest(const Eigen::VectorXd& x) const { return x.cwiseMax(lower).cwiseMin(upper); }

  /// Grows to hold `other` too.
  void join(const Box& other) {
    lower = lower.cwiseMin(other.lower);
    upper = upper.cwiseMax(other.upper);
  }
};

/// `slope . x + offset`, which lies below some function throughout a box.
struct Plane {
  Eigen::VectorXd slope;
  double offset;
};

/// A number below `offset + sum slope(i) x_i` throughout `box`, or -infinity after overflow or NaN.
template <class Slope>
double least(Slope slope, double offset, const Box& box) {
  double sum = offset, size = std::abs(offset);
  for (Index i = 0; i < box.size(); ++i) {
    const double term = slope(i) * (slope(i) > 0 ? box.lower[i] : box.upper[i]);
    sum += term;
    size += std::abs(term);
  }
  return std::isfinite(size) ? sum - sum_error(box.size()) * size - underflow_error : -infinity<double>;
}

inline double least(const Plane& plane, const Box& box) {
  return least([&](Index i) { return plane.slope[i]; }, plane.offset, box);
}

/// A plane below `a + b` throughout `box`.
inline Plane sum_of(Plane a, const Plane& b, const Box& box) {
  a.slope += b.slope;
  a.offset += b.offset;
  double size = std::abs(a.offset);
  for (Index i = 0; i < box.size(); ++i) size += std::abs(a.slope[i]) * box.magnitude(i);
  a.offset -= sum_error(0) * size;
  return a;
}

inline Eigen::VectorXd lowest_corner(const Plane& plane, const Box& box) {
  return (plane.slope.array() > 0).select(box.lower, box.upper);
}

/// Shrinks `box` around its points at which `plane` is not positive. Returns false if it has none.
inline bool clip(Box& box, const Plane& plane) {
  const double room = -least(plane, box);
  if (room < 0) return false;
  if (!std::isfinite(room)) return true;
  for (Index i = 0; i < box.size(); ++i) {
    if (plane.slope[i] == 0) continue;
    const double step = room / std::abs(plane.slope[i]);
    const double reach = step + sum_error(0) * (step + box.magnitude(i)) + underflow_error;
    if (plane.slope[i] > 0) box.upper[i] = std::min(box.upper[i], box.lower[i] + reach);
    if (plane.slope[i] < 0) box.lower[i] = std::max(box.lower[i], box.upper[i] - reach);
  }
  return true;
}

/// Shares, none negative, for which the sum of `planes` has nearly the highest least value over `box`. That is the dual
/// of asking whether they can all be negative at once. The least value is concave in the shares, so from the best
/// single plane it climbs towards each in turn, by bisection on the derivative.
inline Eigen::VectorXd best_shares(const std::vector<Plane>& planes, const Box& box) {
  const Index count = std::ssize(planes);
  Eigen::VectorXd lows(count);
  for (Index k = 0; k < count; ++k) lows[k] = least(planes[k], box);
  Index best = 0;
  lows.maxCoeff(&best);
  Eigen::VectorXd shares = Eigen::VectorXd::Unit(count, best);
  Plane sum = planes[best];
  for (Index turn = 1; count > 1 && turn <= 2 * count; ++turn) {
    const Index k = (best + turn) % count;
    const auto rises_at = [&](double t) {
      double derivative = planes[k].offset - sum.offset;
      for (Index i = 0; i < box.size(); ++i) {
        const double change = planes[k].slope[i] - sum.slope[i];
        derivative += change * (sum.slope[i] + t * change > 0 ? box.lower[i] : box.upper[i]);
      }
      return derivative > 0;
    };
    double t = 0;
    if (!std::isfinite(lows[k]) || !rises_at(tuning::least_share_step)) continue;
    for (int halving = 1; halving <= tuning::share_halvings; ++halving) {
      const double next = t + 1.0 / (1 << halving);
      if (rises_at(next)) t = next;
    }
    sum.slope += t * (planes[k].slope - sum.slope);
    sum.offset += t * (planes[k].offset - sum.offset);
    shares *= 1 - t;
    shares[k] += t;
  }
  return shares;
}

/// The multiple of `constraint`, not negative, whose sum with `base` has nearly the highest least value over `box`.
inline double best_multiplier(const Plane& base, const Plane& constraint, const Box& box) {
  const Eigen::VectorXd widths = box.upper - box.lower;
  const double scale = base.slope.cwiseAbs().dot(widths) / constraint.slope.cwiseAbs().dot(widths);
  if (!std::isfinite(scale + constraint.offset)) return 0;
  double t = 0;
  for (int halving = 1; halving <= tuning::share_halvings; ++halving) {
    const double next = t + 1.0 / (1 << halving);
    const Plane sum{base.slope + scale * next / (1 - next) * constraint.slope, 0};
    if (constraint.slope.dot(lowest_corner(sum, box)) + constraint.offset > 0) t = next;
  }
  return scale * t / (1 - t);
}

}  // namespace deept::detail::branching
