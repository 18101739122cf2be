#pragma once

#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include <deept/backend/time_limit.hpp>
#include <deept/verify/certify.hpp>
#include <deept/verify/substitution_attack.hpp>

namespace deept {

/// Certified if `bound.margin` is positive, falsified if there is a counterexample, and otherwise out of time or tied.
struct SubstitutionDecision {
  CertifiedMargin bound;
  std::optional<SubstitutionCounterexample> counterexample = std::nullopt;
};

namespace detail {

/// Some of each place's candidates, and what is known of their margin.
struct CandidateSubset {
  std::vector<std::vector<Index>> kept;
  double margin;

  Substitutions of(const Substitutions& all) const {
    std::vector<Eigen::MatrixXd> candidates;
    for (Index i = 0; i < all.places(); ++i)
      candidates.emplace_back(all.candidates()[i](kept[i], Eigen::indexing::all));
    return Substitutions(std::move(candidates), all.columns());
  }

  /// Errors grow with the square of a row's spread, so this finds the two candidates that are farthest apart, and moves
  /// those that are nearer the second into the result. Some row must have a choice.
  CandidateSubset split_off(const Substitutions& all) {
    Index row = 0, first = 0, second = 0;
    double widest = -1;
    const auto distance = [&](Index i, Index a, Index b) {
      return (all.candidates()[i].row(a) - all.candidates()[i].row(b)).norm();
    };
    for (Index i = 0; i < all.places(); ++i) {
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

/// The search of `decide`. It refers to all that it is given.
template <Float64Network N>
class SubstitutionSearch {
 public:
  using Bound = std::function<CertifiedMargin(const Substitutions&)>;

  SubstitutionSearch(const N& network, const Substitutions& set, Index label, const Bound& bound)
      : network_(network), set_(set), label_(label), bound_(bound), open_{{{}, -infinity<double>}} {
    for (const auto& place : set.candidates()) {
      auto& kept = open_[0].kept.emplace_back(place.rows());
      std::iota(kept.begin(), kept.end(), 0);
    }
  }

  SubstitutionDecision run(const Deadline& deadline) {
    CertifiedMargin& total = decision_.bound;
    bool out_of_memory = false;
    try {
      total = bound_of(set_);
      if (total.margin > 0) return decision_;
      open_[0].margin = total.margin;
      decision_.counterexample = attack(network_, set_, label_);
      for (bool is_root = true; !decision_.counterexample && !open_.empty() && !deadline.passed(); is_root = false)
        examine_last(is_root);
    } catch (const Interrupted&) {
      total.timed_out = true;
    } catch (const MemoryError&) {
      out_of_memory = total.memory_limited = true;
    }
    if (decision_.counterexample) return decision_;
    total.margin = closed_;
    for (const auto& part : open_) total.margin = std::min(total.margin, part.margin);
    total.timed_out = total.timed_out || (!open_.empty() && !out_of_memory);
    if (total.margin > -infinity<double>) total.unbounded_at.clear();
    return decision_;
  }

 private:
  static constexpr double most_enumerated = 500;  // about the cost of one pass

  /// A smaller part may fit where this one does not.
  CertifiedMargin bound_of(const Substitutions& part) {
    try {
      const CertifiedMargin found = bound_(part);
      may_trust_plain_ = !found.rigorous && !found.timed_out;
      return found;
    } catch (const MemoryError&) {
      return {.memory_limited = true, .rigorous = !may_trust_plain_};
    }
  }

  /// Closes or splits the last open part. If it is interrupted, that part stays open.
  void examine_last(bool is_root) {
    CandidateSubset& part = open_.back();
    const Substitutions subset = part.of(set_);
    const bool small = subset.has_at_most(most_enumerated), is_enumerated = small && may_trust_plain_;
    if (small) {
      const Enumeration all = enumerate(network_, subset, label_);
      decision_.counterexample = all.counterexample;
      if (all.counterexample) {
        for (Index i = 0; i < set_.places(); ++i)
          decision_.counterexample->choice[i] = part.kept[i][all.counterexample->choice[i]];
        return;
      }
      if (is_enumerated) part.margin = all.margin;
    }
    if (!is_root && !is_enumerated) {
      const CertifiedMargin found = bound_of(subset);
      CertifiedMargin& total = decision_.bound;
      total.passes += found.passes;
      total.timed_out = total.timed_out || found.timed_out;
      total.memory_limited = total.memory_limited || found.memory_limited;
      part.margin = std::max(part.margin, found.margin);
    }
    if (part.margin > 0 || is_enumerated || subset.has_at_most(1)) {
      closed_ = std::min(closed_, part.margin);
      open_.pop_back();
    } else {
      CandidateSubset other = part.split_off(set_);
      open_.insert(open_.end() - 1, std::move(other));
    }
  }

  const N& network_;
  const Substitutions& set_;
  Index label_;
  const Bound& bound_;
  std::vector<CandidateSubset> open_;
  double closed_ = infinity<double>;  // the least margin of the parts that are done with
  bool may_trust_plain_ = false;      // the bounds ignore rounding, so enumeration may stand in for them
  SubstitutionDecision decision_;
};

}  // namespace detail

/// Decides a set of substitutions within `seconds`: bounds it, attacks it, then splits one word's synonyms at a time,
/// until each part is certified or small enough to enumerate. `bound` may use any backend and method. If it is
/// rigorous, enumeration only looks for counterexamples, and every part that is certified has a bound.
/// The clock is read between passes, so only a `TimeLimit` stops the first bound and the attack.
template <Float64Network N>
SubstitutionDecision decide(const N& network, const Substitutions& set, Index label,
                            const std::function<CertifiedMargin(const Substitutions&)>& bound, double seconds = 60) {
  const StandardArithmetic arithmetic;
  return detail::SubstitutionSearch<N>(network, set, label, bound).run(detail::Deadline(seconds));
}

}  // namespace deept
