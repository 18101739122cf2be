#pragma once

#include <algorithm>

#include <deept/domain/bounds.hpp>
#include <deept/domain/maps/linear_maps.hpp>
#include <deept/verify/search/neurons.hpp>

namespace deept {

/// `logits[label] - logits[k]` for every other class `k`, in order. The shape of `logits` does not matter.
/// Throws unless there are two classes or more and `label` is one of them.
template <Zonotope Z>
Z margins(const Z& logits, Index label) {
  const Index rivals = logits.size() - 1;
  detail::require(rivals > 0, "margins: logits must hold at least two classes, but have shape ", logits.shape());
  detail::require(0 <= label && label <= rivals, "margins: label ", label, " is not one of ", rivals + 1, " classes");
  const auto pick = [&](auto source) {
    return detail::gather(form_of(logits), detail::make_ids(rivals, source), {rivals});
  };
  return Z(detail::add(pick([&](Index) { return label; }),
                       detail::scale(pick([&](Index k) { return k < label ? k : k + 1; }), -1.0)));
}

namespace detail {

/// The lower end of each entry, with room for the cancellation of a large centre and radius. Never NaN.
template <Backend B>
Eigen::VectorXd lower_ends(const AffineForm<B>& y) {
  return to_vector(ends(y.centre, times(radii(y), static_cast<ScalarOf<B>>(padded(ScalarOf<B>(1)))), -1));
}

/// Raises the lower bound on entry `k` of a recorded value by a backward pass, branching if that may make it positive.
template <Backend B>
double raised_bound(const AffineForm<B>& y, Index k, double lower) {
  if (!y.history || y.blocks.empty() || !std::isfinite(lower)) return lower;
  const double centre = to_vector(y.centre)[k];
  const BackwardPass<B> pass(y);
  const Buffer<B> weights = to_buffer<B>(Eigen::VectorXd::Unit(y.size(), k));
  return std::max(lower, centre + briefly_branched(pass, weights, pass.first_bound(weights), -centre));
}

/// A lower bound on every entry. Backward passes raise the least bound until it is one that they have raised.
template <Backend B>
double least_entry(const AffineForm<B>& y) {
  Eigen::VectorXd lower = lower_ends(y);
  std::vector<bool> raised(lower.size());
  for (Index k = 0; lower.minCoeff(&k), !raised[k]; raised[k] = true) lower[k] = raised_bound(y, k, lower[k]);
  return lower.minCoeff();
}

}  // namespace detail

/// A lower bound on every margin: if it is positive, every point of the region is classified as `label`.
/// After overflow or NaN it is -infinity.
///
/// If the region was `recorded`, backward passes raise it.
template <Zonotope Z>
double lower_margin(const Z& logits, Index label) {
  return detail::least_entry(form_of(margins(logits, label)));
}

}  // namespace deept
