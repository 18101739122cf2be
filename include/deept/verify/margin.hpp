#pragma once

#include <algorithm>

#include <deept/verify/claim.hpp>
#include <deept/verify/claims/margin_plan.hpp>
#include <deept/verify/search/neurons.hpp>

namespace deept {

/// Values that are all positive only where `claim` holds of `outputs`. For a label they are `logits[label] - logits[k]`
/// for every other class `k` in order, row after row. Throws unless the claim fits the shape of `outputs`.
template <Zonotope Z>
Z margins(const Z& outputs, const Claim& claim) {
  return Z(detail::MarginPlan(formula_of(claim, outputs.shape()),
                              detail::to_vector(form_of(outputs).centre))(ranged(outputs)));
}

namespace detail {

/// Raises the lower bound on entry `k` of a recorded value by a backward pass, branching if that may make it positive.
template <Backend B>
double raised_bound(const AffineForm<B>& y, Index k, double lower) {
  if (!y.history || y.blocks.empty() || !std::isfinite(lower)) return lower;
  const double centre = to_vector(y.centre)[k];
  const BackwardPass<B> pass(y);
  const Eigen::VectorXd weights = Eigen::VectorXd::Unit(y.size(), k);
  return std::max(lower, centre + briefly_branched(pass, weights, pass.first_bound(weights), -centre));
}

/// A lower bound on every entry. Backward passes raise the least bound until it is one that they have raised.
template <Backend B>
double least_entry(const Ranged<B>& y) {
  Eigen::VectorXd lower = lower_ends(y);
  std::vector<bool> raised(lower.size());
  for (Index k = 0; lower.minCoeff(&k), !raised[k]; raised[k] = true) lower[k] = raised_bound(y.form, k, lower[k]);
  return lower.minCoeff();
}

}  // namespace detail

/// A lower bound on every margin: if it is positive, `claim`, such as a label, holds throughout the region.
/// After overflow or NaN it is -infinity.
///
/// If the region was `recorded`, backward passes raise it.
template <Zonotope Z>
double lower_margin(const Z& outputs, const Claim& claim) {
  return detail::least_entry(ranged(margins(outputs, claim)));
}

}  // namespace deept
