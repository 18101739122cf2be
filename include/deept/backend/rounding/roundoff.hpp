#pragma once

#include <cmath>

#include <deept/backend/backend.hpp>

// A-priori bounds on what rounding can do, in any order of summation, with or without FMA (docs/rounding.md).

namespace deept::detail {

/// Bounds the error of a float64 sum of `terms` products, as a share of the sum of their absolute values. It is over
/// four times the classical `terms * 2^-53`. The rest pays for factors that were rounded themselves, for a backward
/// pass through the same step, and for the rounding of the bound.
DEEPT_HD constexpr double sum_error(Index terms) { return static_cast<double>(terms + 8) * 0x1p-51; }

/// Bounds the error of a short formula in exp, log, tanh and the like, each within 8 ulp, as a share of its terms.
inline constexpr double function_error = 0x1p-41;

/// Bounds all that underflow can lose in one step, even from the root of a sum of squares.
inline constexpr double underflow_error = 0x1p-200;

/// The most entries, and the most symbols an entry, that rigorous arithmetic takes.
inline constexpr Index longest_sum = Index{1} << 20;

/// The share of its own size by which a norm or an ellipsoid is widened. In float64 it is four times what `longest_sum`
/// terms of one sign can lose. In float32 it covers the usual case, not the worst.
template <class T>
inline constexpr T slack = sizeof(T) > 4 ? T(0x1p-31) : epsilon<T>;

/// A computed radius, with room for its own rounding and for that of adding it to `centre`.
DEEPT_HD inline double widened(double radius, double centre) {
  return radius * (1 + slack<double>)+sum_error(0) * std::abs(centre);
}

}  // namespace deept::detail
