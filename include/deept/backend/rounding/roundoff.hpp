#pragma once

#include <cmath>

#include <deept/backend/backend.hpp>

// A-priori bounds on what rounding can do, in any order of summation, with or without FMA (docs/rounding.md).
// Soundness rests on every number here. Those that affect only tightness and speed are in `tuning`, beside their use.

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

/// The share of its trace that is added to the diagonal of an ellipsoid's matrix before it is read. The matrix is
/// within `slack` of a valid one, and a factorisation or one product with it loses less than that again.
template <class T>
inline constexpr T least_ridge = 4 * slack<T>;

/// The share of that ridge by which `L L'` may miss the matrix in the Frobenius norm, where a factor is checked.
inline constexpr double factor_residual = 1.0 / 8;

/// `least_ridge`, before a formula that reads the matrix several times.
template <class T>
inline constexpr T wide_ridge = 2 * least_ridge<T>;

/// The same, for a backward pass, whose copy is scaled there and back.
template <class T>
inline constexpr T backward_ridge = 4 * least_ridge<T>;

/// Raises a length that was worked out from several others, each within `slack`, above its exact value.
template <class T>
inline constexpr T length_padding = 1 + 32 * slack<T>;

/// A matrix of norm 1 gets this ridge before its Cholesky factor is inverted, whose condition number is then about 100.
inline constexpr double inverse_ridge = 1e-4;

/// Raises a length under that inverse above its exact value.
template <class T>
inline constexpr T inverse_padding = 1 + 256 * slack<T>;

/// Raises a radius above the rounding of its own sum.
template <class T>
inline constexpr T radius_padding = 1 + 32 * epsilon<T>;

/// What a backward bound can lose by cancellation, as a share of the forward zonotope's size.
template <class T>
inline constexpr T cancellation_error = 64 * epsilon<T>;

/// Bounds the error of a rule's own sums in a backward pass, as a share of the entries on each side of it.
inline constexpr double rule_error = 4 * slack<double>;

/// Bounds the error in an entry of a normalised row of `n`. No term of its formulas moves the entry by more than 4.
DEEPT_HD constexpr double norm_error(Index n) { return 16 * sum_error(n); }

/// Bounds the error of GELU's ellipsoid, as a share of its size. Its powers of a Gram matrix multiply that matrix's
/// error.
DEEPT_HD constexpr double series_error(Index terms) { return 32 * sum_error(terms); }

/// A computed radius, with room for its own rounding and for that of adding it to `centre`.
DEEPT_HD inline double widened(double radius, double centre) {
  return radius * (1 + slack<double>)+sum_error(0) * std::abs(centre);
}

}  // namespace deept::detail
