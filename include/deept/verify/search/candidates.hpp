#pragma once

#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include <deept/verify/certify.hpp>
#include <deept/verify/search/branch_search.hpp>
#include <deept/verify/substitution_attack.hpp>

// Branching on the candidates of a set of substitutions, with a whole pass or enumeration as the bounds.

namespace deept::detail {

namespace tuning {
inline constexpr double most_enumerated = 500;  ///< inputs, which cost about as much as one pass
}  // namespace tuning

/// Some of each place's candidates.
struct CandidateSubset {
  std::vector<std::vector<Index>> kept;
  bool is_exact = false;  ///< no split would raise its margin

  static CandidateSubset whole(const Substitutions& all) {
    CandidateSubset subset;
    for (const auto& place : all.candidates()) {
      auto& kept = subset.kept.emplace_back(place.rows());
      std::iota(kept.begin(), kept.end(), 0);
    }
    return subset;
  }

  Substitutions of(const Substitutions& all) const {
    std::vector<Eigen::MatrixXd> candidates;
    for (Index i = 0; i < all.places(); ++i)
      candidates.emplace_back(all.candidates()[i](kept[i], Eigen::indexing::all));
    return Substitutions(std::move(candidates), all.columns());
  }
};

/// Errors grow with the square of a place's spread, so this finds the two candidates that are farthest apart, and gives
/// each the others that are nearer to it. It refers to the set.
class CandidateSplits final : public BranchSplits<CandidateSubset> {
 public:
  explicit CandidateSplits(const Substitutions& all) : all_(all) {}

  std::vector<CandidateSubset> split(CandidateSubset part) const override {
    Index place = -1, first = 0, second = 0;
    double widest = -1;
    for (Index i = 0; i < all_.places() && !part.is_exact; ++i) {
      for (const Index a : part.kept[i]) {
        for (const Index b : part.kept[i]) {
          if (a < b && distance(i, a, b) > widest)
            std::tie(widest, place, first, second) = std::tuple(distance(i, a, b), i, a, b);
        }
      }
    }
    if (place < 0) return {};
    const auto goes = [&](Index k) { return k == second || distance(place, k, second) < distance(place, k, first); };
    CandidateSubset other = part;
    std::erase_if(other.kept[place], std::not_fn(goes));
    std::erase_if(part.kept[place], goes);
    return {std::move(other), std::move(part)};
  }

 private:
  double distance(Index place, Index a, Index b) const {
    return (all_.candidates()[place].row(a) - all_.candidates()[place].row(b)).norm();
  }

  const Substitutions& all_;
};

/// It refers to all that it is given, and adds what its passes cost to `spent`.
template <Float64Network N>
class CandidateBounds final : public BranchBounds<CandidateSubset, SubstitutionCounterexample> {
 public:
  using Pass = std::function<CertifiedMargin(const Substitutions&)>;

  CandidateBounds(const N& network, const Substitutions& all, const Claim& claim, const Pass& pass,
                  const Deadline& deadline, CertifiedMargin& spent)
      : network_(network), all_(all), claim_(claim), pass_(pass), deadline_(deadline), spent_(spent) {}

  std::optional<SubstitutionCounterexample> tighten(std::span<Branch<CandidateSubset>> batch) override {
    for (Branch<CandidateSubset>& branch : batch) {
      if (deadline_.passed()) break;
      if (auto found = enumerate_if_small(branch)) return found;
      if (branch.part.is_exact) continue;
      const CertifiedMargin found = bound_of(branch.part.of(all_));
      spent_.passes += found.passes;
      spent_.timed_out = spent_.timed_out || found.timed_out;
      spent_.memory_limited = spent_.memory_limited || found.memory_limited;
      branch.raise_to(found.margin);
    }
    return std::nullopt;
  }

  /// One pass. A smaller part may fit in memory where this one does not.
  CertifiedMargin bound_of(const Substitutions& part) {
    try {
      const CertifiedMargin found = pass_(part);
      may_trust_plain_ = !found.rigorous && !found.timed_out;
      return found;
    } catch (const MemoryError&) {
      return {.memory_limited = true, .rigorous = !may_trust_plain_};
    }
  }

  std::optional<SubstitutionCounterexample> enumerate_if_small(Branch<CandidateSubset>& branch) const {
    const Substitutions subset = branch.part.of(all_);
    if (!subset.has_at_most(tuning::most_enumerated)) return std::nullopt;
    auto [margin, found] = enumerate(network_, subset, claim_);
    for (Index i = 0; found && i < all_.places(); ++i) found->choice[i] = branch.part.kept[i][found->choice[i]];
    branch.part.is_exact = may_trust_plain_;
    if (!may_trust_plain_) return found;
    branch.raise_to(margin);
    branch.rank = -infinity<double>;  // a tie leaves at once
    return found;
  }

 private:
  const N& network_;
  const Substitutions& all_;
  const Claim& claim_;
  const Pass& pass_;
  const Deadline& deadline_;
  CertifiedMargin& spent_;
  bool may_trust_plain_ = false;  // the passes ignore rounding, so enumeration may stand in for them
};

}  // namespace deept::detail
