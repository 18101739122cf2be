#pragma once

#include <algorithm>
#include <cmath>

#include <deept/backend/backend.hpp>

// Interval arithmetic in float64 that widens only what was really rounded, so an exact result stays a single number.

namespace deept::detail {

inline bool is_exact_sum(double a, double b, double sum) { return sum - a == b && sum - b == a; }

/// Whether the residual of a product is zero, and not merely too small to show.
inline bool is_exact_product(double a, double b, double product) {
  return a == 0 || b == 0 || (std::abs(product) > 0x1p-900 && std::fma(a, b, -product) == 0);
}

struct Interval {
  double low = 0;
  double high = low;

  /// The whole line stands for anything that overflowed or is undefined.
  static Interval unbounded() { return {-infinity<double>, infinity<double>}; }

  /// What a rounded result may stand for.
  static Interval around(double result, bool exact) {
    if (!std::isfinite(result)) return unbounded();
    if (exact) return {result};
    return {std::nextafter(result, -infinity<double>), std::nextafter(result, infinity<double>)};
  }

  bool is_bounded() const { return std::isfinite(low) && std::isfinite(high); }
  double magnitude() const { return std::max(std::abs(low), std::abs(high)); }
  Interval joined(const Interval& other) const { return {std::min(low, other.low), std::max(high, other.high)}; }

  friend Interval operator+(const Interval& a, const Interval& b) {
    const auto sum = [](double x, double y) { return around(x + y, is_exact_sum(x, y, x + y)); };
    return sum(a.low, b.low).joined(sum(a.high, b.high));
  }

  friend Interval operator*(double factor, const Interval& a) {
    const auto product = [=](double x) { return around(factor * x, is_exact_product(factor, x, factor * x)); };
    return product(a.low).joined(product(a.high));
  }

  /// With room for an error of `share` of its size.
  Interval widened_by(double share) const {
    return share == 0 ? *this : *this + share * Interval{-magnitude(), magnitude()};
  }
};

}  // namespace deept::detail
