#pragma once

#include <array>

#include <deept/backward/rules/tanh_rule.hpp>
#include <deept/backward/walk/backward_pass.hpp>
#include <deept/domain/maps/linear_maps.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr int power_steps = 8;
}  // namespace tuning

/// `G G' w`, for `G` all the generators of `x`, scaled to length 1.
template <Backend B>
Buffer<B> power_step(const Blocks<B>& dense, const Buffer<B>& direction) {
  const Index entries = direction.size();
  const auto* w = direction.data();
  Buffer<B> image = zeros<B>(entries);
  for (const auto& block : dense) {
    const auto g = coefficients_of(block);
    const Buffer<B> along =
        sum_over_rows<B>(1, entries, g.width, [=] DEEPT_HD(Index, Index e, Index s) { return w[e] * g(e, s); });
    const auto* t = along.data();
    image = plus(image,
                 fold_each_row<B>(entries, g.width, Sum{}, [=] DEEPT_HD(Index e, Index s) { return g(e, s) * t[s]; }));
  }
  return scale_entries(image, inverses(row_lengths(image, 1)));
}

/// Bounds on the entries of one recorded row, from two backward passes in place of two for each entry.
///
/// Late in a network the entries move almost as one, along a direction `w`. For any `w`, `dx = w (w . dx) + rest`
/// exactly. The backward passes bound `w . dx`, and the rest, which is small, keeps its forward radius.
template <Backend B>
PrincipalRow principal_row(const AffineForm<B>& x) {
  const Index size = x.size();
  const AffineForm<B> aligned = align_rows(unrecorded(x));
  Buffer<B> direction = radii(x);
  for (int round = 0; round < tuning::power_steps; ++round) direction = power_step(aligned.blocks, direction);
  const RowMap<B> to_rest{filled<B>(1, size, 1), times(direction, -1), direction};
  const auto read = to_vectors<B>({x.centre, direction, radii(map_rows(aligned, to_rest))});
  const Eigen::VectorXd &centres = read[0], &along = read[1], &rest = read[2];

  const BackwardPass<B> backward(x);
  std::array<double, 2> ends{};
  backward.tune_each(
      2, tuning::first_ascent,
      [&](Index k) { return BackwardWalk{backward.no_bound(), (k == 0 ? 1.0 : -1.0) * along}; },
      [&](Index k, const BackwardWalk& walk) { ends[k] = walk.part.bound; });
  return {centres, along, padded(ScalarOf<B>(1)) * rest, ends[0], -ends[1]};
}

/// The interval of each entry of such a row.
template <Backend B>
Intervals<B> intervals_along(const PrincipalRow& row) {
  return {to_buffer<B>(row.centres + (row.low / 2 + row.high / 2) * row.direction),
          to_buffer<B>((row.high / 2 - row.low / 2) * row.direction.cwiseAbs() + row.rest)};
}

}  // namespace deept::detail
