#pragma once

#include <cmath>

#include <deept/transformers/relaxation.hpp>

// Bands for smooth functions whose derivative has no inverse in closed form (docs/tight.md, lemma 5).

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

/// The two points, of those it has held, that lie furthest above and below a line of some slope.
struct Extremes {
  struct Point {
    double x;
    double y;
  };

  double slope;
  Point low;
  Point high;

  DEEPT_HD double height(Point p) const { return p.y - slope * p.x; }
  DEEPT_HD double rise() const { return high.y - low.y; }
  DEEPT_HD double run() const { return high.x - low.x; }
  /// No band with the slope `other` is narrower than this, since it must hold these two points.
  DEEPT_HD double width(double other) const { return rise() - other * run(); }

  DEEPT_HD void hold(Point p) {
    if (height(p) < height(low)) low = p;
    if (height(p) > height(high)) high = p;
  }

  DEEPT_HD Relaxation<double> relaxation() const {
    return Band<double>(slope).through(low.x, low.y).through(high.x, high.y).relaxation();
  }
};

/// Nearly the narrowest band around a curve. `Curve::at(x)` gives a `Tangent`. The curve must be convex or concave on
/// each of the pieces into which `-Curve::bend` and `Curve::bend` cut the line, or else
/// `Curve::next_bend(x)`, which gives the first cut after `x`.
template <class Curve>
class SmoothRelaxation {
 public:
  DEEPT_HD Relaxation<double> operator()(double lower, double upper) const {
    const Tangent first = Curve::at(lower);
    if (lower == upper) return {first.slope, first.value - first.slope * lower, 0};
    const Tangent last = Curve::at(upper);
    if (upper - lower < 1e-5)  // a chord's slope would lose its digits
      return extremes(first, last, first.slope / 2 + last.slope / 2).relaxation();
    const Extremes chord = extremes(first, last, (last.value / 2 - first.value / 2) / (upper / 2 - lower / 2));
    return (end_of_piece(lower) < upper ? exchange(first, last, chord) : chord).relaxation();
  }

 private:
  /// Each halves the bracket of a parabola, and so quarters what the band has to spare.
  static constexpr int bisections = 5;
  static constexpr int exchanges = 8;

  static DEEPT_HD double end_of_piece(double x) {
    if constexpr (requires { Curve::next_bend(x); }) {
      return Curve::next_bend(x);
    } else {
      const double bend = Curve::bend;
      return x < -bend ? -bend : x < bend ? bend : infinity<double>;
    }
  }

  /// Across a bend the chord's slope is not the best. A band's width is convex in its slope, and each pair of extremes
  /// gives a line below that function. So try the slope where a falling and a rising line meet (Remez's exchange).
  static DEEPT_HD Extremes exchange(const Tangent& first, const Tangent& last, Extremes best) {
    Extremes falling{0, {first.x, first.value}, {last.x, last.value}}, rising{0, falling.high, falling.low};
    Extremes tried = best;
    for (int step = 0; step < exchanges; ++step) {
      (tried.run() > 0 ? falling : rising) = tried;
      const double slope = (falling.rise() - rising.rise()) / (falling.run() - rising.run());
      if (!is_finite(slope) || best.width(best.slope) <= 1.01 * falling.width(slope)) break;
      tried = extremes(first, last, slope);
      if (tried.relaxation().radius < best.relaxation().radius) best = tried;
    }
    return best;
  }

  /// A band of this slope holds the curve if it holds these.
  static DEEPT_HD Extremes extremes(const Tangent& first, const Tangent& last, double slope) {
    Extremes found{slope, {first.x, first.value}, {first.x, first.value}};
    for (Tangent left = first; left.x < last.x;) {
      const double end = end_of_piece(left.x);
      const Tangent right = end < last.x ? Curve::at(end) : last;
      found.hold({right.x, right.value});
      hold_bulge(found, left, right);
      left = right;
    }
    return found;
  }

  /// What lies between the ends of a convex or concave piece.
  ///
  /// The derivative is monotone there, so it passes the slope at most once, and the curve is furthest out at that
  /// point. Tangents on either side of it lie further out still, and each leans outwards towards the other. So wherever
  /// they are cut off, the band need only hold both at the cut.
  static DEEPT_HD void hold_bulge(Extremes& found, Tangent left, Tangent right) {
    const auto is_flatter = [&](const Tangent& tangent) { return tangent.slope < found.slope; };
    if (is_flatter(left) == is_flatter(right)) return;
    for (int step = 0; step < bisections; ++step) {
      const Tangent middle = Curve::at(crossing(left, right));
      (is_flatter(middle) == is_flatter(left) ? left : right) = middle;
    }
    const double cut = crossing(left, right);
    found.hold({cut, left(cut)});
    found.hold({cut, right(cut)});
  }
};

}  // namespace deept::detail
