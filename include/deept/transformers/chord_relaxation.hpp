#pragma once

#include <cmath>

#include <deept/transformers/relaxation.hpp>

// Bands for smooth functions whose derivative has no inverse in closed form (docs/tight.md).

namespace deept::detail {

/// A function's value and derivative at `x`.
struct Tangent {
  double x;
  double value;
  double slope;

  DEEPT_HD double operator()(double at) const { return value + slope * (at - x); }
};

/// Where two tangents cross. If rounding puts that outside the interval between them, some point within it.
DEEPT_HD inline double crossing(const Tangent& left, const Tangent& right) {
  const double x = left.x + (right(left.x) - left.value) / (left.slope - right.slope);
  return x > left.x ? std::fmin(x, right.x) : left.x;
}

/// The band with the chord's slope. `Curve::at(x)` gives a `Tangent`. The curve must be convex or concave on each of
/// the pieces into which `-Curve::bend` and `Curve::bend` cut the line.
template <class Curve>
class ChordRelaxation {
 public:
  DEEPT_HD Relaxation<double> operator()(double lower, double upper) const {
    const Tangent first = Curve::at(lower);
    if (lower == upper) return {first.slope, first.value - first.slope * lower, 0};
    const Tangent last = Curve::at(upper);
    const double slope = upper - lower < 1e-5 ? first.slope / 2 + last.slope / 2  // the chord's would lose its digits
                                              : (last.value / 2 - first.value / 2) / (upper / 2 - lower / 2);
    Band<double> band(slope);
    band.through(lower, first.value);
    for (Tangent left = first; left.x < upper;) {
      const double end = left.x < -Curve::bend ? -Curve::bend : left.x < Curve::bend ? Curve::bend : upper;
      const Tangent right = end < upper ? Curve::at(end) : last;
      band.through(right.x, right.value);
      hold_bulge(band, slope, left, right);
      left = right;
    }
    return band.relaxation();
  }

 private:
  /// Each halves the bracket of a parabola, and so quarters what the band has to spare.
  static constexpr int steps = 6;

  /// Widens a band that holds the ends of a convex or concave piece until it holds all of it.
  ///
  /// The derivative is monotone there, so it passes `slope` at most once, and the curve is furthest out at that point.
  /// Tangents on either side of it lie further out still, and each leans outwards towards the other. So wherever they
  /// are cut off, the band need only hold both at the cut.
  static DEEPT_HD void hold_bulge(Band<double>& band, double slope, Tangent left, Tangent right) {
    if ((left.slope < slope) == (right.slope < slope)) return;
    for (int step = 0; step < steps; ++step) {
      const Tangent middle = Curve::at(crossing(left, right));
      ((middle.slope < slope) == (left.slope < slope) ? left : right) = middle;
    }
    const double cut = crossing(left, right);
    band.through(cut, left(cut)).through(cut, right(cut));
  }
};

}  // namespace deept::detail
