#pragma once

#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include <deept/verify/certify.hpp>
#include <deept/verify/deadline.hpp>
#include <deept/verify/substitution_attack.hpp>

namespace deept {

/// Certified if `bound.margin` is positive, falsified if there is a counterexample, and otherwise out of time or tied.
struct SubstitutionDecision {
  CertifiedMargin bound;
  std::optional<SubstitutionCounterexample> counterexample = std::nullopt;
};

namespace detail {

/// Some of each row's candidates, and what is known of their margin.
struct CandidateSubset {
  std::vector<std::vector<Index>> kept;
  double margin;

  Substitutions of(const Substitutions& all) const {
    std::vector<Eigen::MatrixXd> candidates;
    for (Index i = 0; i < all.rows(); ++i) candidates.emplace_back(all.candidates()[i](kept[i], Eigen::indexing::all));
    return Substitutions(std::move(candidates));
  }

  /// Errors grow with the square of a row's spread, so this finds the two candidates that are farthest apart, and moves
  /// those that are nearer the second into the result. Some row must have a choice.
  CandidateSubset split_off(const Substitutions& all) {
    Index row = 0, first = 0, second = 0;
    double widest = -1;
    const auto distance = [&](Index i, Index a, Index b) {
      return (all.candidates()[i].row(a) - all.candidates()[i].row(b)).norm();
    };
    for (Index i = 0; i < all.rows(); ++i) {
      for (const Index a : kept[i]) {
        for (const Index b : kept[i]) {
          if (a < b && distance(i, a, b) > widest)
            std::tie(widest, row, first, second) = std::tuple(distance(i, a, b), i, a, b);
        }
      }
    }
    const auto goes = [&](Index k) { return k == second || distance(row, k, second) < distance(row, k, first); };
    CandidateSubset other = *this;
    std::erase_if(other.kept[row], std::not_fn(goes));
    std::erase_if(kept[row], goes);
    return other;
  }
};

}  // namespace detail

/// Decides a set of substitutions within `seconds`: bounds it, attacks it, then splits one word's synonyms at a time,
/// until each part is certified or small enough to enumerate. `bound` may use any backend and method. If it is
/// rigorous, enumeration only looks for counterexamples, and every part that is certified has a bound.
/// The clock is read between passes, and the first bound and the attack always run.
template <Float64Network N>
SubstitutionDecision decide(const N& network, const Substitutions& set, Index label,
                            const std::function<CertifiedMargin(const Substitutions&)>& bound, double seconds = 60) {
  constexpr double most_enumerated = 500;  // about the cost of one pass
  const detail::Deadline deadline(seconds);
  SubstitutionDecision decision{bound(set)};
  if (decision.bound.margin > 0) return decision;
  decision.counterexample = attack(network, set, label);
  if (decision.counterexample) return decision;

  std::vector<detail::CandidateSubset> open{{{}, decision.bound.margin}};
  for (const auto& row : set.candidates()) {
    auto& kept = open[0].kept.emplace_back(row.rows());
    std::iota(kept.begin(), kept.end(), 0);
  }
  const bool rigorous = decision.bound.rigorous;
  double closed = detail::infinity<double>;
  for (bool is_root = true; !open.empty() && !deadline.passed(); is_root = false) {
    detail::CandidateSubset part = std::move(open.back());
    open.pop_back();
    const Substitutions subset = part.of(set);
    const bool small = subset.has_at_most(most_enumerated);
    if (small) {
      Enumeration all = enumerate(network, subset, label);
      if (all.counterexample) {
        for (Index i = 0; i < set.rows(); ++i)
          all.counterexample->choice[i] = part.kept[i][all.counterexample->choice[i]];
        return {decision.bound, std::move(all.counterexample)};
      }
      if (!rigorous) part.margin = all.margin;
    }
    if (!is_root && (rigorous || !small)) {
      const CertifiedMargin found = bound(subset);
      decision.bound.passes += found.passes;
      decision.bound.timed_out = decision.bound.timed_out || found.timed_out;
      decision.bound.memory_limited = decision.bound.memory_limited || found.memory_limited;
      part.margin = std::max(part.margin, found.margin);
    }
    if (part.margin > 0 || (rigorous ? subset.has_at_most(1) : small)) {
      closed = std::min(closed, part.margin);
    } else {
      open.push_back(part.split_off(set));
      open.push_back(std::move(part));
    }
  }
  for (const auto& part : open) closed = std::min(closed, part.margin);
  decision.bound.margin = closed;
  decision.bound.timed_out = decision.bound.timed_out || !open.empty();
  return decision;
}

}  // namespace deept
