#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include <deept/verify/circuit/circuit.hpp>

// Lines below and above a gate.

namespace deept::detail::circuit {

namespace tuning {
inline constexpr int curve_pieces = 5;  ///< their bands lose a 25th of what one for the whole range does
}  // namespace tuning

/// `first z1 + second z2 + offset`, for a gate's operands. A gate with one has 0 for `second`.
struct Line {
  double first = 0;
  double second = 0;
  double offset = 0;

  double operator()(double z1, double z2) const { return first * z1 + second * z2 + offset; }
  Line plus(double factor, const Line& other) const {
    return {first + factor * other.first, second + factor * other.second, offset + factor * other.offset};
  }
  Line sizes() const { return {std::abs(first), std::abs(second), std::abs(offset)}; }
};

/// Lines below a function, one for each setting of a knob from -1 to 1. They are mixtures of three.
struct Fan {
  Line middle;
  Line up = {};    ///< what the knob adds at 1
  Line down = {};  ///< and at -1

  static Fan of(const Line& low, const Line& middle, const Line& high) {
    return {middle, high.plus(-1, middle), low.plus(-1, middle)};
  }

  Line at(double knob) const { return middle.plus(knob > 0 ? knob : 0, up).plus(knob < 0 ? -knob : 0, down); }
  /// The derivative of its height at some operands. At 0 it is the better side's, if either gains.
  double gain(double knob, double z1, double z2) const {
    const double upwards = up(z1, z2), downwards = down(z1, z2);
    if (knob != 0) return knob > 0 ? upwards : -downwards;
    return upwards > 0 ? upwards : downwards > 0 ? -downwards : 0;
  }
  Line sizes() const { return middle.sizes().plus(1, up.sizes()).plus(1, down.sizes()); }
};

/// What is known of a gate whose operands lie in some ranges. Each part may miss by `miss`.
struct Lines {
  Fan below;
  Fan above;  ///< below the gate's negative
  Line band;  ///< the gate is within `band_radius` of this
  double band_radius = 0;
  Interval image;
  double first_knob = 0;
  double miss = 0;

  /// Those that weigh a gate by `weight` multiply this by `|weight|`.
  const Fan& for_weight(double weight) const { return weight < 0 ? above : below; }
  Line sizes() const { return below.sizes().plus(1, above.sizes()); }
};

inline Lines lines_of_band(const Line& band, double radius, const Interval& image) {
  return {{band.plus(-radius, {0, 0, 1})}, {Line{0, 0, -radius}.plus(-1, band)}, band, radius, image};
}

inline Lines relu_lines(const Interval& z) {
  if (z.high <= 0) return lines_of_band({}, 0, {});
  if (z.low >= 0) return lines_of_band({1}, 0, z);
  const double slope = z.high / (z.high - z.low), lift = -slope * z.low;
  return {Fan::of({0}, {0.5}, {1}),     {{-slope, 0, -lift}},           {slope, 0, lift / 2}, lift / 2, {0, z.high},
          z.high > -z.low ? 1.0 : -1.0, sum_error(0) * (z.high - z.low)};
}

/// McCormick's planes: `(x - a) (y - b)` has a known sign where `a` and `b` are ends of the ranges.
inline Lines product_lines(const Interval& x, const Interval& y) {
  const auto through = [](double a, double b, double sign) { return Line{sign * b, sign * a, -sign * a * b}; };
  const auto fan = [](const Line& low, const Line& high) {
    return Fan::of(low, Line().plus(0.5, low).plus(0.5, high), high);
  };
  const double corners[] = {x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high};
  return {fan(through(x.low, y.low, 1), through(x.high, y.high, 1)),
          fan(through(x.low, y.high, -1), through(x.high, y.low, -1)),
          through(x.low / 2 + x.high / 2, y.low / 2 + y.high / 2, 1),
          (x.high / 2 - x.low / 2) * (y.high / 2 - y.low / 2),
          {std::ranges::min(corners), std::ranges::max(corners)},
          0,
          4 * sum_error(0) * x.magnitude() * y.magnitude()};
}

/// The ends of the lines below a function on each of its pieces, from left to right.
class Outline {
 public:
  /// The function is above the line between these two.
  void add(double x0, double y0, double x1, double y1) {
    points_[count_++] = {x0, y0};
    points_[count_++] = {x1, y1};
  }

  double lowest() const { return below(0).offset; }

  /// The edges of the points' lower hull that lie under its left, middle and right.
  Fan fan() const {
    std::array<Point, 2 * tuning::curve_pieces> hull{};
    std::size_t size = 0;
    for (const Point& p : points_) {
      if (size > 0 && hull[size - 1].x == p.x && hull[size - 1].y <= p.y) continue;
      while (size > 0 && (hull[size - 1].x == p.x ||
                          (size > 1 && slope(hull[size - 2], hull[size - 1]) >= slope(hull[size - 1], p))))
        --size;
      hull[size++] = p;
    }
    const auto under = [&](double share) {
      std::size_t k = 1;
      while (k + 1 < size && hull[k].x < hull[0].x + share * (hull[size - 1].x - hull[0].x)) ++k;
      return below(size > 1 ? slope(hull[k - 1], hull[k]) : 0);
    };
    constexpr double edge = 0.5 / tuning::curve_pieces;
    return Fan::of(under(edge), under(0.5), under(1 - edge));
  }

 private:
  struct Point {
    double x;
    double y;
  };

  static double slope(const Point& a, const Point& b) { return (b.y - a.y) / (b.x - a.x); }

  /// Sound for any slope.
  Line below(double rise) const {
    double offset = infinity<double>;
    for (const Point& p : points_) offset = std::min(offset, p.y - rise * p.x);
    return {rise, 0, offset};
  }

  std::array<Point, 2 * tuning::curve_pieces> points_{};
  std::size_t count_ = 0;
};

/// From the function's own bands alone, on a few pieces of the range, so that any function gets lines to tune.
inline Lines curve_lines(const Curve& f, const Interval& z) {
  constexpr double narrow = 0x1p-20;  ///< as a share of the operand's size: one band is then as good
  double miss = 0;
  const auto band_on = [&](double low, double high) {
    const Relaxation<double> band = f.relax(low, high);
    const double terms = std::abs(band.slope) * 2 * z.magnitude() + std::abs(band.offset) + band.radius;
    miss = is_bounded<double>(band) ? std::max(miss, 2 * function_error * terms + f.mismatch * z.magnitude())
                                    : infinity<double>;
    return band;
  };
  const auto [slope, offset, radius] = band_on(z.low, z.high);
  const double left = slope * z.low + offset, right = slope * z.high + offset;
  Lines lines =
      lines_of_band({slope, 0, offset}, radius, {std::min(left, right) - radius, std::max(left, right) + radius});
  if (radius > 0 && z.high - z.low > narrow * z.magnitude()) {
    Outline below, above;
    double low = z.low;
    for (int piece = 1; piece <= tuning::curve_pieces; ++piece) {
      const double high =
          piece == tuning::curve_pieces ? z.high : z.low + (z.high - z.low) * piece / tuning::curve_pieces;
      const Relaxation<double> band = band_on(low, high);
      const double first = band.slope * low + band.offset, last = band.slope * high + band.offset;
      below.add(low, first - band.radius, high, last - band.radius);
      above.add(low, -first - band.radius, high, -last - band.radius);
      low = high;
    }
    lines.below = below.fan();
    lines.above = above.fan();
    lines.image = {below.lowest(), -above.lowest()};
  }
  lines.miss = miss;
  return lines;
}

/// The parts of `z` below and above the first jump of a staircase, which end at neighbouring doubles. A real number
/// between those has the value of one of them, and is nearer to it than any pad is wide.
inline std::optional<std::array<Interval, 2>> sides_of_jump(const Curve& f, const Interval& z) {
  constexpr double largest = 0x1p40;  // beyond it, steps come close to the spacing of doubles
  const auto is_past = [&](double x) { return f.relax(z.low, x).radius != 0; };
  if (!(z.magnitude() < largest) || !is_past(z.high)) return std::nullopt;
  Interval gap = z;
  for (const double x : {-std::numeric_limits<double>::denorm_min(), 0.0, std::numeric_limits<double>::denorm_min()}) {
    if (gap.low < x && x < gap.high) (is_past(x) ? gap.high : gap.low) = x;
  }
  while (std::nextafter(gap.low, gap.high) < gap.high) {
    const double middle = std::midpoint(gap.low, gap.high);
    (is_past(middle) ? gap.high : gap.low) = middle;
  }
  return std::array{Interval{z.low, gap.low}, Interval{gap.high, z.high}};
}

/// `second` is the range of a product's second operand.
inline Lines lines_of(const Stage& stage, const Interval& first, const Interval& second = {}) {
  if (stage.kind == Stage::relu) return relu_lines(first);
  if (stage.kind == Stage::product) return product_lines(first, second);
  return stage.kind == Stage::curve ? curve_lines(stage.function, first) : lines_of_band({1}, 0, first);
}

}  // namespace deept::detail::circuit
