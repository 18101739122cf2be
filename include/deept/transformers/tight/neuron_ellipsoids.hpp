#pragma once

#include <algorithm>
#include <cmath>

#include <deept/domain/ellipsoids/ellipsoids.hpp>
#include <deept/transformers/options.hpp>

// What the series of GELU and of a gate share. Each puts the errors of a row's neurons in one ellipsoid, and takes that
// through the next linear layer.

namespace deept::detail {

namespace tuning {
inline constexpr int series_worth = 3;  ///< over the root of the neurons: the weight of an error that adds as a square
inline constexpr int few_series_neurons = 36;
inline constexpr double least_series_radius = 1e-6;  ///< below this, errors of second order are too small to matter
inline constexpr Index series_cells_at_once = Index{1} << 23;
}  // namespace tuning

/// The products of smaller terms could underflow, so those become intervals.
inline constexpr double least_series_term = 1e-15;

/// Whether a series may beat the bands. Few neurons gain little, and the ellipsoid around an l1 ball is too wide for
/// that.
template <Backend B>
bool suits_series(const AffineForm<B>& x, Index outputs, const Options& options) {
  const auto is_l1 = [](const Block<B>& block) { return block.layout.kind().norm == NormKind::l1; };
  const Index n = x.shape.columns();
  return options.method == Method::tight && tuning::few_series_neurons < n &&
         affords_ellipsoids(x, std::max(n, outputs)) && std::none_of(x.blocks.begin(), x.blocks.end(), is_l1) &&
         (to_vector(radii(x.blocks, x.size())).array() > tuning::least_series_radius).any();
}

/// `terms` holds, for each of `rows`, so many `degrees`. Scales each degree so that their shapes add by the sum rule.
template <Backend B>
Buffer<B> with_sum_rule_weights(const Buffer<B>& terms, Index rows, Index degrees) {
  const Buffer<B> sizes = row_lengths(terms, rows * degrees);
  return scale_entries(terms, square_roots(scale_entries(inverses(sizes), row_sums(sizes, rows))));
}

/// How much of cell `(i, j)` of a symmetric matrix goes to the lower triangle `H` for which it is `H + H'`.
template <class T>
DEEPT_HD T share_of_lower_half(Index i, Index j) {
  return j < i ? T(1) : j == i ? T(0.5) : T(0);
}

/// Writes the shapes `W (H + H') W'` to `out`. Each cell of `H + H'` may be off by `share` times the `extents` of its
/// two entries, and the result can cancel, so it gets a ridge.
template <Backend B>
void write_images(const SquareMatrices<B>& h, const Buffer<B>& extents, const Buffer<B>& weight, double share,
                  ScalarOf<B>* out) {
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
      row_lengths(contract_entries(extents, absolutes(weight), Contraction::row_major(1, rows, n, m)), rows);
  const T *size = sizes.data(), *half = halves.data();
  const T ridge = static_cast<T>(share);
  B::for_each(rows * m, m, [=] DEEPT_HD(Index e, Index k) {
    const Index r = e / m, i = e % m;
    out[e * m + k] = half[e * m + k] + half[(r * m + k) * m + i] + (k == i ? ridge * size[r] * size[r] : 0);
  });
}

/// For each row of `x`, one ball around `weight` times the errors of its neurons. `shapes_of(rows, q, first)` takes
/// some rows, their ellipsoids, and the index of the first. It returns the `H` and the `extents` of `write_images`.
template <Backend B, class ShapesOf>
Block<B> series_balls(const AffineForm<B>& x, const Buffer<B>& weight, Index outputs, std::string label,
                      ShapesOf shapes_of) {
  const Index n = x.shape.columns(), rows = x.shape.rows();
  const double share = std::fmax(series_error(symbol_count(x) + 2 * n), 4.0 * epsilon<ScalarOf<B>> / n);
  const SquareMatrices<B> images{outputs, Buffer<B>(rows * outputs * outputs)};
  for (Index row = 0, step = tuning::series_cells_at_once / (n * n) + 1; row < rows; row += step) {
    const Shape shape{std::min(step, rows - row), n};
    const AffineForm<B> part =
        gather(unrecorded(x), make_ids(shape.size(), [&](Index e) { return row * n + e; }), shape);
    const auto [halves, extents] = shapes_of(part, enclose(all_blocks(part), shape.size(), n), row);
    write_images(halves, extents, weight, share, images.values.data() + row * images.area());
  }
  return ball_block(cholesky_factors(images).values, runs_of(outputs, rows * outputs), std::move(label));
}

}  // namespace deept::detail
