#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include <deept/backend/openmp.hpp>
#include <deept/transformers/activation.hpp>
#include <deept/transformers/linear.hpp>
#include <deept/transformers/tight/neuron_ellipsoids.hpp>

// GELU and the linear layer after it, in one step (docs/tight.md, lemma 14). A symbol for each neuron lets all their
// errors point the same way. But the terms of degree k in their Taylor series are one linear function of the k-th
// tensor power of the row's ball, which is again in a unit ball. So they lie in an ellipsoid, where they add as
// squares.

namespace deept::detail {

/// The third derivatives of GELU's two forms differ by less than this, so one series serves both from there on.
inline constexpr double gelu_third_gap = 6e-3;

/// The terms of degree 2 and up in GELU's Taylor series.
struct GeluSeries {
  static constexpr int count = 7;

  /// About `centre`. The derivative of order `k` is `(-1)^k (He_(k-2) - He_k)` times the normal density.
  DEEPT_HD GeluSeries(double centre, double radius, bool tanh_form = false) {
    const double nearest = std::fmax(std::abs(centre) - radius, 0.0);
    double factor = density * std::exp(-centre * centre / 2), power = radius;
    double older = 1, old = -centre;  // He at -centre, which takes care of the signs
    rest = function_error * radius + underflow_error;
    for (int k = 2; k < count + 2; ++k) {
      const double hermite = -centre * old - (k - 1) * older;
      factor /= k;
      coefficients[k - 2] = factor * (older - hermite);
      older = old;
      old = hermite;
      power *= radius;
      rest += function_error * power;
    }
    rest += remainder_factor * density * std::exp(-nearest * nearest / 4) * power * radius;
    if (!tanh_form) return;
    coefficients[0] = GeluTanhCurve::curvature_at(centre) / 2;
    rest += gelu_third_gap / 6 * radius * radius * radius;
  }

  /// Of Lagrange's remainder, by Cramer's |He_n(x)| < 1.09 sqrt(n!) exp(x^2 / 4): 1.09 (sqrt(7!) + sqrt(9!)) / 9!.
  static constexpr double remainder_factor = 2.03e-3;
  static constexpr double density = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

  double coefficients[count];
  double rest;  ///< bounds what the series misses within the radius, and its rounding
};

/// Gives each neuron from `first` on the tangent in place of its band, where that is better. Returns the terms that
/// this leaves out at the neuron's entry of `extents`, as `(row, degree, neuron)`.
template <Backend B>
Buffer<B> take_series(const AffineForm<B>& rows, const Buffer<B>& extents, const Bands<B>& bands, Index first,
                      bool tanh_form) {
  using T = ScalarOf<B>;
  const Index n = rows.shape.columns();
  const Buffer<B> reaches = radii(rows), terms = zeros<B>(rows.size() * GeluSeries::count);
  const T *centre = rows.centre.data(), *reach = reaches.data(), *extent = extents.data();
  T *slope = bands.slopes.data() + first, *value = bands.centres.data() + first, *error = bands.radii.data() + first;
  T* out = terms.data();
  const double worth = tuning::series_worth / std::sqrt(static_cast<double>(n));
  for_each_index<B>(rows.size(), [=] DEEPT_HD(Index e) {
    const double radius = padded(reach[e]);
    GeluSeries series(centre[e], radius, tanh_form);
    double power = extent[e], largest = radius, kept = 0;
    for (double& term : series.coefficients) {
      power *= extent[e];
      largest *= radius;
      if (std::abs(term * power) < 0x1p-14 * error[e] + least_series_term) {
        series.rest += std::abs(term) * largest;
        term = 0;
      }
      term *= power;
      kept += std::abs(term);
    }
    if (!(series.rest + worth * kept < error[e])) return;
    const Tangent tangent = tanh_form ? GeluTanhCurve::at(centre[e]) : GeluCurve::at(centre[e]);
    slope[e] = static_cast<T>(tangent.slope);
    value[e] = static_cast<T>(tangent.value);
    error[e] = static_cast<T>(series.rest);
    for (int k = 0; k < GeluSeries::count; ++k)
      out[(e / n * GeluSeries::count + k) * n + e % n] = static_cast<T>(series.coefficients[k]);
  });
  return terms;
}

/// Turns the ellipsoids `q` of some rows into those of their series' `terms`. Degree `k` has the shape
/// `t_i t_j g_ij^k`, where `g` is `q` over its `extents`, and the sum rule joins the degrees. What it leaves is the
/// lower triangle `H` for which the shape is `H + H'`.
template <Backend B>
void raise_to_series(const SquareMatrices<B>& q, const Buffer<B>& extents, const Buffer<B>& terms) {
  using T = ScalarOf<B>;
  constexpr int count = GeluSeries::count;
  const Index n = q.order;
  const Buffer<B> weighted = with_sum_rule_weights(terms, q.count(), count), inverse_extents = inverses(extents);
  const T *term = weighted.data(), *inverse = inverse_extents.data();
  T* cell = q.values.data();
  B::for_each(q.count() * n, n, [=] DEEPT_HD(Index e, Index j) {
    const Index row = e / n, i = e % n;
    const T g = cell[e * n + j] * inverse[e] * inverse[row * n + j];
    T sum = 0;
    DEEPT_UNROLL
    for (int k = count - 1; k >= 0; --k)
      sum = sum * g + term[(row * count + k) * n + i] * term[(row * count + k) * n + j];
    cell[e * n + j] = sum * g * g * share_of_lower_half<T>(i, j);
  });
}

template <Backend B>
Bands<B> gelu_bands(const Buffer<B>& centres, const Buffer<B>& reaches, bool tanh_form) {
  return tanh_form ? relax_entries(centres, reaches, SameForEachEntry<GeluTanhRelaxation>{})
                   : relax_entries(centres, reaches, SameForEachEntry<GeluRelaxation>{});
}

/// `weight gelu(row)` for each row of `x`.
template <Backend B>
AffineForm<B> gelu_by_series(AffineForm<B> x, const Buffer<B>& weight, bool tanh_form) {
  const Index n = x.shape.columns(), m = weight.size() / n, rows = x.size() / n;
  const Bands<B> bands = gelu_bands(x.centre, radii(x), tanh_form);
  Block<B> balls =
      series_balls(x, weight, m, "gelu", [&](const AffineForm<B>& part, const SquareMatrices<B>& q, Index row) {
        const Buffer<B> extents = extents_of(q);
        raise_to_series(q, extents, take_series(part, extents, bands, row * n, tanh_form));
        return std::pair(q, times(extents_of(q), std::numbers::sqrt2_v<ScalarOf<B>>));
      });
  const Shape shape = x.shape.with(-1, m);
  x = contract(apply_bands(std::move(x), bands, "gelu"), weight, Contraction::row_major(1, rows, n, m), shape);
  return add_error(std::move(x), std::move(balls));
}

}  // namespace deept::detail
