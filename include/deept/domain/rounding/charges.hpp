#pragma once

#include <deept/backend/rounding/roundoff.hpp>
#include <deept/domain/storage/dual_norm.hpp>

// The rounding radius of a rigorous form: each step adds to it, and error symbols take it over (docs/rounding.md).

namespace deept::detail {

namespace tuning {
inline constexpr double rounding_of_centre = 0x1p-12;  ///< how much less a centre counts than a radius
inline constexpr double negligible_rounding = 0x1p-100;
inline constexpr int matrix_looseness = 3;  ///< a matrix widens rough sizes about tenfold, and another map twofold
inline constexpr int most_looseness = 7;
}  // namespace tuning

/// Throws if a sum over `x` could be longer than `slack` allows for.
template <Backend B>
void check_longest_sum(const AffineForm<B>& x) {
  Index width = 0;
  for (const auto& block : x.blocks) width += block.width();
  require<Error>(std::max(width, x.size()) <= longest_sum, "rigorous arithmetic takes at most ", longest_sum,
                 " entries and symbols, but a value has ", x.size(), " and ", width);
}

/// How large each entry can be, if its symbols move it by `of_symbols`.
template <Backend B>
Buffer<B> magnitudes_with(const AffineForm<B>& x, const Buffer<B>& of_symbols) {
  using T = ScalarOf<B>;
  check_longest_sum(x);
  if (!x.rigorous()) return plus(absolutes(x.centre), of_symbols);
  const T *radius = of_symbols.data(), *rounding = x.rounding.data(), *centre = x.centre.data();
  return tabulate<B>(1, x.size(), [=] DEEPT_HD(Index, Index e) {
    return static_cast<T>(std::abs(centre[e]) + widened(radius[e] + rounding[e], centre[e]));
  });
}

template <Backend B>
Buffer<B> magnitudes(const AffineForm<B>& x) {
  return magnitudes_with(x, radii(x.blocks, x.size()));
}

/// At least that, from what the last few maps have left in `Block::rough`.
template <Backend B>
RoughSizes<B> rough_magnitudes(const AffineForm<B>& x) {
  std::vector<Buffer<B>> parts;
  int looseness = 0;
  for (auto block = x.blocks.begin(); block != x.blocks.end(); ++block) {
    const auto& rough = block->rough;
    if (rough && std::any_of(x.blocks.begin(), block, [&](const Block<B>& other) { return other.rough == rough; }))
      continue;
    parts.push_back(rough ? rough->values : radii_of_block(*block, x.size()));
    if (rough) looseness = std::max(looseness, rough->looseness);
  }
  return {magnitudes_with(x, sum_of(std::move(parts), x.size())), looseness};
}

/// `x`, whose symbols move no entry farther than `sizes`, but for the rounding of those.
template <Backend B>
AffineForm<B> with_rough_sizes(AffineForm<B> x, RoughSizes<B> sizes) {
  const bool is_useful = sizes.looseness <= tuning::most_looseness;
  const auto rough = is_useful ? std::make_shared<const RoughSizes<B>>(std::move(sizes)) : nullptr;
  for (auto& block : x.blocks) block.rough = rough;
  return x;
}

/// Makes the next rounding charge start from the true radii.
template <Backend B>
void forget_rough_sizes(AffineForm<B>& x) {
  for (auto& block : x.blocks) block.rough = nullptr;
}

/// Lets each entry be off by `share * sizes` more, for an error whose bound the caller has derived. Its history is
/// charged `2 slack` times `sizes` as well, which pays for the sums that a backward pass makes in this step.
template <Backend B>
AffineForm<B> charge_error(AffineForm<B> x, const Buffer<B>& sizes, double share = 1) {
  using T = ScalarOf<B>;
  const Buffer<B> before = x.rigorous() ? x.rounding : zeros<B>(x.size());
  const T *old = before.data(), *size = sizes.data();
  x.rounding = tabulate<B>(1, x.size(), [=] DEEPT_HD(Index, Index e) {
    return static_cast<T>((old[e] + share * size[e]) * (1 + sum_error(0)) + underflow_error);
  });
  if (x.history) x.history = charged(x.history, sizes, share + 2 * slack<double>);
  return x;
}

/// After a step that made each of an entry's numbers as a sum of `terms` products, whose absolute values add up to
/// `sizes` at most. Symbols lie in unit balls, so the coefficients' errors add up as their sizes do.
template <Backend B>
AffineForm<B> charge_sums(AffineForm<B> x, const Buffer<B>& sizes, Index terms) {
  return charge_error(std::move(x), sizes, sum_error(terms));
}

/// The same, where each term is a short formula in exp, log, tanh and the like.
template <Backend B>
AffineForm<B> charge_formulas(AffineForm<B> x, const Buffer<B>& sizes, Index terms) {
  return charge_error(std::move(x), sizes, function_error + sum_error(terms));
}

/// After the scalar formulas that normalise a row of `n` entries.
template <Backend B>
AffineForm<B> charge_norm(AffineForm<B> x, Index n) {
  const Buffer<B> ones = filled<B>(1, x.size(), 1);
  return charge_error(std::move(x), ones, norm_error(n));
}

/// A rigorous form after a step that rounded each of its numbers once. Any other form stays as it is.
template <Backend B>
AffineForm<B> rounded_once(AffineForm<B> x) {
  if (!x.rigorous()) return x;
  const Buffer<B> sizes = rough_magnitudes(x).values;
  return charge_sums(std::move(x), sizes, 0);
}

/// An input region or a constant, made rigorous. Its own numbers may have been rounded a few times.
template <Backend B>
AffineForm<B> made_rigorous(AffineForm<B> x) {
  x.rounding = zeros<B>(x.size());
  return rounded_once(std::move(x));
}

/// The rounding that is not yet worth a symbol: `share` of an entry's radius, or a far smaller one of its centre.
/// Rounding is carried as an interval, which a linear layer widens about tenfold, so it cannot be left for long.
template <Backend B>
Buffer<B> tolerable_rounding(const AffineForm<B>& x, double share) {
  using T = ScalarOf<B>;
  const Buffer<B> reach = radii(x);
  const T *centre = x.centre.data(), *radius = reach.data();
  return tabulate<B>(1, x.size(), [=] DEEPT_HD(Index, Index e) {
    return static_cast<T>(share * (radius[e] + tuning::rounding_of_centre * std::abs(centre[e])) +
                          tuning::negligible_rounding);
  });
}

/// Removes and returns the rounding of each entry where it is above its limit. The caller must give it symbols.
template <Backend B>
Buffer<B> take_rounding(AffineForm<B>& x, const Buffer<B>& limits) {
  using T = ScalarOf<B>;
  forget_rough_sizes(x);
  const Buffer<B> before = std::exchange(x.rounding, Buffer<B>(x.size())), taken(x.size());
  const T *old = before.data(), *limit = limits.data();
  T *kept = x.rounding.data(), *out = taken.data();
  for_each_index<B>(x.size(), [=] DEEPT_HD(Index e) {
    out[e] = old[e] > limit[e] ? old[e] : 0;
    kept[e] = static_cast<T>(old[e] > limit[e] ? underflow_error : old[e]);
  });
  return taken;
}

}  // namespace deept::detail
