#pragma once

#include <functional>
#include <optional>

#include <deept/verify/search/candidates.hpp>

namespace deept {

/// Certified if `bound.margin` is positive, falsified if there is a counterexample, and otherwise out of time or tied.
struct SubstitutionDecision {
  CertifiedMargin bound;
  std::optional<SubstitutionCounterexample> counterexample = std::nullopt;
};

/// Decides a set of substitutions within `seconds`: bounds it, attacks it, then splits one word's synonyms at a time,
/// until each part is certified or small enough to enumerate. `bound` may use any backend and method. If it is
/// rigorous, enumeration only looks for counterexamples, and every part that is certified has a bound.
/// The clock is read between passes, so only a `TimeLimit` stops the first bound and the attack.
template <Float64Network N>
SubstitutionDecision decide(const N& network, const Substitutions& set, const Claim& claim,
                            const std::function<CertifiedMargin(const Substitutions&)>& bound, double seconds = 60) {
  const StandardArithmetic arithmetic;
  const detail::Deadline deadline(seconds);
  CertifiedMargin total;
  detail::CandidateBounds<N> bounds(network, set, claim, bound, deadline, total);
  const detail::CandidateSplits splits(set);
  detail::BranchSearch<detail::CandidateSubset, SubstitutionCounterexample> search(
      bounds, splits, {.room = detail::SearchPlan::depth_first});
  try {
    total = bounds.bound_of(set);
    if (total.margin > 0) return {total};
    detail::Branch<detail::CandidateSubset> root{detail::CandidateSubset::whole(set), total.margin};
    auto found = attack(network, set, claim);
    if (!found && !deadline.passed()) found = bounds.enumerate_if_small(root);
    if (found) return {total, found};
    search.start(std::move(root));
    search.run(deadline);
    total.timed_out = total.timed_out || search.result().has_branches_left;
  } catch (const Interrupted&) {
    total.timed_out = true;
  } catch (const MemoryError&) {
    total.memory_limited = true;
  }
  const auto result = search.result();
  if (!result.witness) total.margin = std::max(total.margin, result.margin);
  if (total.margin > -detail::infinity<double>) total.unbounded_at.clear();
  return {total, result.witness};
}

}  // namespace deept
