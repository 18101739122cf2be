#pragma once

#include <deept/transformers/relaxation.hpp>
#include <deept/transformers/tight/row_split.hpp>

// The tight layer normalisation (docs/tight.md, lemmas 10 and 11). With s = (|x|^2 + epsilon)^(-1/2), the result s x is
// u cos + s dx_perp. The cosine is of second order and gets one symbol; the remainder (s - scale) dx_perp gets a ball.

namespace deept::detail {

/// What is known of one row.
struct RowExtents {
  double length;        ///< |c|
  double along;         ///< a bound on |t|
  double across;        ///< a bound on |dx_perp|
  double halved_along;  ///< the halving lemma's factor for t dx_perp
  double least_epsilon;
  double most_epsilon;
};

/// How one row is relaxed.
struct RowScaling {
  double scale = 0;
  double cosine = 0;
  double cosine_radius = 0;
  double stretch = 0;  ///< by how much the remainder may stretch the ellipsoid of dx_perp
  double halving = 0;  ///< the weight of the halving lemma's centre
  double ball = 0;     ///< the radius of the plain ball that is all that is known where the row may turn anywhere
};

/// The least value for `|t| <= along` of the tangent at `at` to `((length + t)^2 + extra)^(-1/2) + slope t`.
DEEPT_HD inline double tangent_floor(const RowExtents& x, double extra, double slope, double at) {
  const double s = 1 / std::sqrt((x.length + at) * (x.length + at) + extra), fall = (x.length + at) * s * s * s;
  return s + fall * at - std::abs(slope - fall) * x.along;
}

DEEPT_HD inline RowScaling relax_row(const RowExtents& x) {
  if (!has_finite_cubes(x.length + x.along + x.across, x.most_epsilon)) return {.cosine = not_a_number<double>};
  const double near = x.length - x.along, far = x.length + x.along, extra = x.across * x.across + x.most_epsilon;
  const double most = 1 / std::sqrt(near * near + x.least_epsilon), least = 1 / std::sqrt(far * far + extra);
  if (!(near > 0 && x.across * most <= 2)) {
    const double longest = std::hypot(far, x.across);
    return {.ball = longest / std::sqrt(longest * longest + x.least_epsilon)};
  }
  const double low = near / std::sqrt(near * near + extra), high = far / std::sqrt(far * far + x.least_epsilon);
  const RowScaling plain{most / 2 + least / 2, high / 2 + low / 2, high / 2 - low / 2, most / 2 - least / 2};
  if (2 * near * near < extra) return plain;  // the lower bound on s is not convex in t
  // s + slope t lies in [down, up].
  const double slope = 1 / (near * far), up = x.length * slope;
  const double down = std::fmax(tangent_floor(x, extra, slope, -x.along), tangent_floor(x, extra, slope, 0));
  const double halved = slope * x.halved_along + (up - down) / 2;
  if (!(halved < plain.stretch)) return plain;
  return {(up + down) / 2, plain.cosine, plain.cosine_radius, halved, -slope / 2};
}

/// One member of each row's scaling, times `each[e]`, for every entry.
template <Backend B>
Buffer<B> spread(const Buffer<B, RowScaling>& rows, double RowScaling::* member, const Buffer<B>& each) {
  const RowScaling* row = rows.data();
  const Coefficients<ScalarOf<B>> factor{each.data(), each.size() / rows.size()};
  return tabulate<B>(rows.size(), factor.width, [=] DEEPT_HD(Index r, Index k) {
    return static_cast<ScalarOf<B>>(row[r].*member * factor(r, k));
  });
}

/// For each row, the identity or, if `centred`, the projection that removes the mean, times the square of the row's
/// `ball`.
template <Backend B>
SquareMatrices<B> plain_balls(const Buffer<B, RowScaling>& rows, Index n, bool centred) {
  const double share = centred ? 1.0 / static_cast<double>(n) : 0;
  const RowScaling* row = rows.data();
  return {n, tabulate<B>(rows.size() * n, n, [=] DEEPT_HD(Index e, Index k) {
            return static_cast<ScalarOf<B>>(row[e / n].ball * row[e / n].ball * ((k == e % n ? 1 : 0) - share));
          })};
}

/// Relaxes each row, whose z lies in `joint`. `images` are `joint u`.
template <Backend B>
Buffer<B, RowScaling> relax_rows(const RowSplit<B>& split, const SquareMatrices<B>& joint, const Buffer<B>& images,
                                 double epsilon, const Buffer<B>& least_scales) {
  using T = ScalarOf<B>;
  const Index rows = joint.count();
  const Buffer<B> squares = row_sums(scale_entries(images, split.u), rows), sizes = root_traces(joint);
  const T *length = split.lengths.data(), *along = split.alongs.data(), *across = split.acrosses.data(),
          *emphasis = split.emphases.data(), *square = squares.data(), *size = sizes.data(),
          *least = least_scales.data();
  const Buffer<B, RowScaling> scalings(rows);
  RowScaling* scaling = scalings.data();
  for_each_index<B>(rows, [=] DEEPT_HD(Index r) {
    const double reach = std::sqrt(square[r] + double{wide_ridge<T>} * size[r] * size[r]);
    scaling[r] =
        relax_row({length[r], padded(along[r]), across[r], emphasis[r] > 0 ? reach / emphasis[r] / 2 : infinity<double>,
                   epsilon * least[r] * least[r], epsilon});
  });
  return scalings;
}

/// 1 for each row whose generators under an l1 ball point every way, and otherwise 0. Their l2 ball is then about as
/// small as `of_input`, so later ellipsoids lose little on a copy of the l1 ball, and all linear bounds gain.
template <Backend B>
Buffer<B> worth_copying(const InputPart<B>& input, const SquareMatrices<B>& of_input) {
  using T = ScalarOf<B>;
  const Buffer<B> of_l2_ball = row_lengths(input.generators, of_input.count()), of_l1_ball = root_traces(of_input);
  const T *l2 = of_l2_ball.data(), *l1 = of_l1_ball.data();
  return tabulate<B>(of_input.count(), [=] DEEPT_HD(Index r) { return l2[r] < 2 * l1[r] ? T(1) : T(0); });
}

/// For each row with a factor other than 0, that factor times a new ball like the input's.
template <Backend B>
Block<B> copy_for_rows(const InputPart<B>& input, const Buffer<B>& factors) {
  const auto on_host = factors.to_host();
  const Index entries = input.generators.size() / input.width;
  return {fresh_layout({"layer norm", false, NormKind::l1, factors.size(), input.width},
                       runs_of(entries / factors.size(), entries), [&](Index r) { return on_host[r] != 0; }),
          scale_entries(input.generators, factors)};
}

/// `x / sqrt(|x|^2 + epsilon scale^2)` for each row of `x`, whose entries sum to 0 if `centred`. Each row's `scale`
/// may be anything from its entry of `least_scales` to 1.
template <Backend B>
AffineForm<B> unit_rows(AffineForm<B> x, double epsilon, const Buffer<B>& least_scales, bool centred = true) {
  const Index size = x.size(), n = x.shape.columns(), rows = size / n;
  const Buffer<B> ones = filled<B>(1, size, 1), one_a_row = filled<B>(1, rows, 1);
  x = align_rows(std::move(x));
  RowSplit<B> split = split_rows(x);
  Buffer<B> copied = zeros<B>(rows);
  if (split.input.has_corners()) {
    split.of_input = enclose_input(split.input, n);
    copied = worth_copying(split.input, split.of_input);
    split.of_input = scaled(split.of_input, plus(one_a_row, copied, -1));
  }
  const SquareMatrices<B> joint = enclose_sum(split.of_input, split.of_errors);
  const Buffer<B> images = apply(joint, split.u);
  const Buffer<B, RowScaling> scalings = relax_rows(split, joint, images, epsilon, least_scales);

  const RowMap<B> across = without_part_along(split.u, one_a_row);
  const Buffer<B> products = scale_entries(map_row_entries(images, across, n), inverses(split.emphases));
  x = scale(map_rows(std::move(x), across), spread(scalings, &RowScaling::scale, ones));
  x.centre = plus(spread(scalings, &RowScaling::cosine, split.u), spread(scalings, &RowScaling::halving, products));
  if (x.rigorous()) x = charge_norm(std::move(x), n);
  x = add_error(std::move(x),
                ball_block(spread(scalings, &RowScaling::cosine_radius, split.u), runs_of(n, size), "layer norm"));
  if (split.input.has_corners())
    x = add_error(std::move(x), copy_for_rows(split.input, spread(scalings, &RowScaling::stretch, copied)));
  const SquareMatrices<B> remainder =
      stretched(shadows(joint, split.u), spread(scalings, &RowScaling::stretch, one_a_row));
  const Buffer<B> generators =
      cholesky_factors<B>({n, plus(remainder.values, plain_balls(scalings, n, centred).values)}).values;
  return add_error(std::move(x), ball_block(generators, runs_of(n, size), "layer norm"));
}

}  // namespace deept::detail
