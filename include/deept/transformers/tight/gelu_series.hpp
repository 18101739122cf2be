#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include <deept/backend/openmp.hpp>
#include <deept/domain/ellipsoids/ellipsoids.hpp>
#include <deept/domain/symbols.hpp>
#include <deept/transformers/activation.hpp>
#include <deept/transformers/linear.hpp>

// GELU and the linear layer after it, in one step (docs/tight.md, lemma 13). A symbol for each neuron lets all their
// errors point the same way. But the terms of degree k in their Taylor series are one linear function of the k-th
// tensor power of the row's ball, which is again in a unit ball. So they lie in an ellipsoid, where they add as
// squares.

namespace deept::detail {

namespace tuning {
inline constexpr int series_worth = 3;  ///< over the root of the neurons: the weight of an error that adds as a square
inline constexpr int few_series_neurons = 36;
}  // namespace tuning

/// Past this many neurons a row, the square matrix over them costs too much.
inline constexpr Index most_series_neurons = 4 * largest_ellipsoid;

/// The second derivatives of GELU's two forms differ by less than this, so one series serves both.
inline constexpr double gelu_curvature_gap = 1.9e-3;

/// The terms of degree 2 and up in GELU's Taylor series.
struct GeluSeries {
  static constexpr int count = 7;

  /// About `centre`. The derivative of order `k` is `(-1)^k (He_(k-2) - He_k)` times the normal density.
  DEEPT_HD GeluSeries(double centre, double radius) {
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
    GeluSeries series(centre[e], radius);
    if (tanh_form) series.rest += gelu_curvature_gap / 2 * radius * radius;
    double power = extent[e], largest = radius, kept = 0;
    for (double& term : series.coefficients) {
      power *= extent[e];
      largest *= radius;
      if (std::abs(term * power) < 0x1p-14 * error[e] + 1e-15) {  // its products could underflow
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
  const Buffer<B> sizes = row_lengths(terms, q.count() * count), inverse_extents = inverses(extents);
  const Buffer<B> weighted =
      scale_entries(terms, square_roots(scale_entries(inverses(sizes), row_sums(sizes, q.count()))));
  const T *term = weighted.data(), *inverse = inverse_extents.data();
  T* cell = q.values.data();
  B::for_each(q.count() * n, n, [=] DEEPT_HD(Index e, Index j) {
    const Index row = e / n, i = e % n;
    const T g = cell[e * n + j] * inverse[e] * inverse[row * n + j];
    T sum = 0;
    DEEPT_UNROLL
    for (int k = count - 1; k >= 0; --k)
      sum = sum * g + term[(row * count + k) * n + i] * term[(row * count + k) * n + j];
    cell[e * n + j] = sum * g * g * (j < i ? T(1) : j == i ? T(0.5) : T(0));
  });
}

/// Writes the shapes `W (H + H') W'` to `out`. Each cell of `H + H'` may be off by `share` times the extents of its two
/// entries, and the result can cancel, so it gets a ridge.
template <Backend B>
void write_images(const SquareMatrices<B>& h, const Buffer<B>& weight, double share, ScalarOf<B>* out) {
  using T = ScalarOf<B>;
  const Index n = h.order, m = weight.size() / n, rows = h.count();
  const Buffer<B> left(rows * m * n), halves(rows * m * m);
  constexpr Index strip = 256;  // of columns, which are zero above the diagonal
  for (Index first = 0; first < n; first += strip) {
    B::multiply({.outer = rows,
                 .rows = m,
                 .columns = std::min(strip, n - first),
                 .depth = n - first,
                 .a = {weight.data() + first, n},
                 .b = {h.values.data() + first * (n + 1), n, n * n},
                 .c = {left.data() + first, n, m * n}});
  }
  B::multiply({.outer = rows,
               .rows = m,
               .columns = m,
               .depth = n,
               .a = {left.data(), n, m * n},
               .b = {weight.data(), n},
               .c = {halves.data(), m, m * m},
               .transpose_b = true});
  const Buffer<B> sizes =
      row_lengths(contract_entries(extents_of(h), absolutes(weight), Contraction::row_major(1, rows, n, m)), rows);
  const T *size = sizes.data(), *half = halves.data();
  const T ridge = static_cast<T>(2 * share);
  B::for_each(rows * m, m, [=] DEEPT_HD(Index e, Index k) {
    const Index r = e / m, i = e % m;
    out[e * m + k] = half[e * m + k] + half[(r * m + k) * m + i] + (k == i ? ridge * size[r] * size[r] : 0);
  });
}

/// `weight gelu(row)` for each row of `x`.
template <Backend B>
AffineForm<B> gelu_by_series(AffineForm<B> x, const Buffer<B>& weight, bool tanh_form) {
  constexpr Index cells_at_once = Index{1} << 23;
  const Index n = x.shape.columns(), m = weight.size() / n, rows = x.size() / n;
  const Bands<B> bands = tanh_form ? relax_entries(x.centre, radii(x), SameForEachEntry<GeluTanhRelaxation>{})
                                   : relax_entries(x.centre, radii(x), SameForEachEntry<GeluRelaxation>{});
  const double share = std::fmax(series_error(symbol_count(x) + 2 * n), 4.0 * epsilon<ScalarOf<B>> / n);
  const SquareMatrices<B> shapes{m, Buffer<B>(rows * m * m)};
  for (Index row = 0, step = cells_at_once / (n * n) + 1; row < rows; row += step) {
    const Shape shape{std::min(step, rows - row), n};
    const AffineForm<B> part =
        gather(unrecorded(x), make_ids(shape.size(), [&](Index e) { return row * n + e; }), shape);
    const SquareMatrices<B> q = enclose(all_blocks(part), shape.size(), n);
    const Buffer<B> extents = extents_of(q);
    raise_to_series(q, extents, take_series(part, extents, bands, row * n, tanh_form));
    write_images(q, weight, share, shapes.values.data() + row * m * m);
  }
  const Shape shape = x.shape.with(-1, m);
  x = contract(apply_bands(std::move(x), bands, "gelu"), weight, Contraction::row_major(1, rows, n, m), shape);
  return add_error(std::move(x), ball_block(cholesky_factors(shapes).values, runs_of(m, shape.size()), "gelu"));
}

/// Whether a series may beat the bands. Few neurons gain little, and the ellipsoid around an l1 ball is too wide for
/// that.
template <Backend B>
bool suits_series(const AffineForm<B>& x, Index outputs, const Options& options) {
  const auto is_l1 = [](const Block<B>& block) { return block.layout.kind().norm == NormKind::l1; };
  const Index n = x.shape.columns();
  return options.method == Method::tight && tuning::few_series_neurons < n && n <= most_series_neurons &&
         outputs <= largest_ellipsoid && !x.blocks.empty() && std::none_of(x.blocks.begin(), x.blocks.end(), is_l1);
}

}  // namespace deept::detail
