#pragma once

#include <deept/domain/ellipsoids/ellipsoids.hpp>

// A row x = c + dx, split along u = c / |c|: its length along u is |c| + t, and the rest is dx_perp. One ellipsoid
// holds both parts, as z = dx_perp + emphasis t u, and so keeps what they have in common (docs/tight.md, lemma 11).

namespace deept::detail {

namespace tuning {
inline constexpr int most_emphasis = 1024;
}  // namespace tuning

/// The length of each row, or 0 where underflow in its squares could leave the row over that length far from a unit
/// vector.
template <Backend B>
Buffer<B> normal_lengths(const Buffer<B>& values, Index rows) {
  const Buffer<B> lengths = row_lengths(values, rows);
  const auto* length = lengths.data();
  return tabulate<B>(rows, [=] DEEPT_HD(Index r) { return length[r] < underflow_error / 2 ? 0 : length[r]; });
}

/// Whether the scalar formulas of a norm can take a row this long. A cube that overflowed would end up as a divisor,
/// and drop its term unnoticed.
DEEPT_HD inline bool has_finite_cubes(double length, double epsilon) { return length < 1e100 && epsilon < 1e200; }

/// Takes the part along its unit vector `u` out of each row, `shares` times.
template <Backend B>
RowMap<B> without_part_along(const Buffer<B>& u, const Buffer<B>& shares) {
  return {filled<B>(1, u.size(), 1), scale_entries(u, times(shares, -1)), u};
}

/// Each ellipsoid's shadow on the plane across its `u`, with a ridge for what cancels.
template <Backend B>
SquareMatrices<B> shadows(const SquareMatrices<B>& q, const Buffer<B>& u) {
  const Index n = q.order;
  const Buffer<B> images = apply(q, u), sizes = root_traces(q);
  const auto *cell = q.values.data(), *unit = u.data(), *image = images.data(), *size = sizes.data();
  const Buffer<B> squares = fold_each_row<B>(
      q.count(), n, Sum{}, [=] DEEPT_HD(Index r, Index k) { return unit[r * n + k] * image[r * n + k]; });
  const auto* square = squares.data();
  return {n, tabulate<B>(u.size(), n, [=] DEEPT_HD(Index e, Index k) {
            const Index r = e / n, f = r * n + k;
            const auto ridge = e == f ? wide_ridge<ScalarOf<B>> * size[r] * size[r] : 0;
            return cell[e * n + k] - unit[e] * image[f] - image[e] * unit[f] + square[r] * unit[e] * unit[f] + ridge;
          })};
}

template <Backend B>
struct RowSplit {
  Buffer<B> lengths;  ///< |c|
  Buffer<B> u;
  AffineForm<B> radial;  ///< |c| + t
  Buffer<B> alongs;      ///< bounds on |t|
  Buffer<B> acrosses;    ///< and on |dx_perp|
  Buffer<B> emphases;    ///< 0 if the input is one l1 ball, whose ellipsoid would be a poor bound on t
  InputPart<B> input;    ///< of z
  SquareMatrices<B>
      of_input;  ///< of z. Empty if the input is one l1 ball, as that takes longer and is not always needed
  SquareMatrices<B> of_errors;
};

/// The factors that make t as large as the whole row, in the measure that the sum rule weighs by. Any are sound.
template <Backend B>
Buffer<B> emphases_for(const AffineForm<B>& x, const Buffer<B>& alongs) {
  using T = ScalarOf<B>;
  const Index rows = alongs.size();
  Buffer<B> totals = zeros<B>(rows);
  for (const auto& block : x.blocks) totals = plus(totals, row_sums(ball_sizes(block, x.shape.columns()), rows));
  const T *total = totals.data(), *along = alongs.data();
  return tabulate<B>(rows, [=] DEEPT_HD(Index r) {
    return total[r] < tuning::most_emphasis * along[r] ? std::fmax(total[r] / along[r], T(1))
                                                       : T(tuning::most_emphasis);
  });
}

/// `x` must be aligned in rows.
template <Backend B>
RowSplit<B> split_rows(const AffineForm<B>& x) {
  const Index size = x.size(), n = x.shape.columns(), rows = size / n;
  const OriginPtr origin = main_input(x);
  const bool corners = InputPart<B>{origin, 0, {}, {}}.has_corners();
  const Buffer<B> lengths = normal_lengths(x.centre, rows), u = scale_entries(x.centre, inverses(lengths));
  const AffineForm<B> radial = contract(x, u, Contraction::row_major(rows, 1, n, 1), {rows, 1});
  const Buffer<B> alongs = radii(radial), emphases = corners ? zeros<B>(rows) : emphases_for(x, alongs);

  const RowMap<B> to_z = without_part_along(u, plus(filled<B>(1, rows, 1), emphases, -1));
  InputPart<B> input = input_part(map_rows(unrecorded(x), to_z), origin);
  const SquareMatrices<B> of_errors = enclose(std::exchange(input.errors, {}), size, n);
  const Eigen::VectorXd energies = energy_shares(input);
  input = over_one_l2_ball(std::move(input), energies);
  const SquareMatrices<B> of_input = corners ? SquareMatrices<B>{n, {}} : enclose_input(input, n);
  const Buffer<B> input_reach =
      corners  ? square_roots(largest_in_each_row(squared_column_lengths(input.generators, rows, n), rows))
      : origin ? longest_axes(shadows(of_input, u))
               : zeros<B>(rows);
  const Buffer<B> acrosses = times(plus(input_reach, longest_axes(shadows(of_errors, u))), length_padding<ScalarOf<B>>);
  return {lengths, u, radial, alongs, acrosses, emphases, std::move(input), of_input, of_errors};
}

}  // namespace deept::detail
