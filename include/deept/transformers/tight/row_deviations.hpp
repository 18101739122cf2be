#pragma once

#include <deept/transformers/tight/row_split.hpp>

// The number that a norm divides a row by, as an affine form. It is far nearer to linear than the quotient is.

namespace deept::detail {

/// `scales = factors sqrt(|x|^2 + epsilon)` for each row, with constant factors that keep it at most 1.
template <Backend B>
struct RowDeviations {
  Buffer<B> factors;
  AffineForm<B> scales;  ///< of shape `(rows, 1)`
  Buffer<B> least_scales;
};

template <Backend B>
RowDeviations<B> row_deviations(const AffineForm<B>& x, double epsilon) {
  using T = ScalarOf<B>;
  RowSplit<B> split = split_rows(x);
  const Index rows = split.lengths.size();
  const Buffer<B> factors(rows), slopes(rows), centres(rows), errors(rows), least_scales(rows);
  const T *length = split.lengths.data(), *along = split.alongs.data(), *across = split.acrosses.data();
  T *factor = factors.data(), *slope = slopes.data(), *centre = centres.data(), *error = errors.data(),
    *least = least_scales.data();
  for_each_index<B>(rows, [=] DEEPT_HD(Index r) {
    const double m = length[r], t = padded(along[r]), near = m - t, side = across[r] + underflow_error;
    const double extra = side * side + epsilon, at_centre = std::sqrt(m * m + epsilon), rise = m / at_centre;
    // Less its tangent at the centre, the root is convex in t and grows with |dx_perp|.
    const double longest = std::sqrt((m + t) * (m + t) + extra);
    const double most = std::fmax(longest - rise * t, std::sqrt(near * near + extra) + rise * t);
    const double pad = length_padding<T>, shortest = std::fmax(near, 0.0);
    factor[r] = static_cast<T>(has_finite_cubes(m + t + side, epsilon) ? 1 / (longest * pad) : not_a_number<double>);
    slope[r] = static_cast<T>(factor[r] * rise);
    centre[r] = static_cast<T>(factor[r] * (most + at_centre) / 2);
    error[r] = static_cast<T>(factor[r] * std::abs(most - at_centre) / 2);
    least[r] = static_cast<T>(factor[r] * std::sqrt(shortest * shortest + epsilon) / pad);
  });
  AffineForm<B> scales = with_centre(scale(std::move(split.radial), slopes), centres);
  // No term above passes 2, once it has its factor.
  if (scales.rigorous()) scales = charge_norm(std::move(scales), x.shape.columns());
  return {factors, add_box(std::move(scales), errors, "layer norm"), least_scales};
}

}  // namespace deept::detail
