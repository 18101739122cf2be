#pragma once

#include <algorithm>

#include <deept/backend/host/order.hpp>
#include <deept/backward/walk/backward_pass.hpp>
#include <deept/domain/bounds.hpp>
#include <deept/domain/maps/linear_maps.hpp>

// The range of each entry of a value, with a backward pass for each end.

namespace deept::detail {

namespace tuning {
inline constexpr Index most_tuned_entries = 1024;  ///< of one value: its widest
}  // namespace tuning

/// Raises `lower`, which holds a lower bound on each entry of `y`, if that is recorded. It stays sound if this throws.
template <Backend B>
void raise_lower_ends(const AffineForm<B>& y, Eigen::VectorXd& lower) {
  if (!y.history || y.blocks.empty()) return;
  const Eigen::VectorXd centres = to_vector(y.centre), reach = to_vector(radii(y));
  std::vector<Index> widest = ascending_order(y.size(), [&](Index e) { return -reach[e]; });
  std::erase_if(widest, [&](Index e) { return !std::isfinite(lower[e]) || reach[e] == 0; });
  const BackwardPass<B> pass(y);
  pass.tune_each(
      std::min(std::ssize(widest), tuning::most_tuned_entries), tuning::first_ascent,
      [&](Index k) { return BackwardWalk{pass.no_bound(), Eigen::VectorXd::Unit(y.size(), widest[k])}; },
      [&](Index k, const BackwardWalk& walk) {
        const Index e = widest[k];
        lower[e] = std::max(lower[e], centres[e] + walk.part.bound);
      });
}

template <Backend B>
Eigen::VectorXd tuned_lower_ends(const AffineForm<B>& y) {
  Eigen::VectorXd lower = lower_ends(y);
  raise_lower_ends(y, lower);
  return lower;
}

/// `known`, cut down to what backward passes show.
template <Backend B>
KnownRanges tuned_ranges(const AffineForm<B>& y, const KnownRanges& known) {
  const Eigen::VectorXd lower = tuned_lower_ends(y), upper = -tuned_lower_ends(scale(y, -1.0));
  return KnownRanges::of_each(y.size(), [&](Index e) { return within({lower[e], upper[e]}, known[e]); });
}

}  // namespace deept::detail
