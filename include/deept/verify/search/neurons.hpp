#pragma once

#include <algorithm>
#include <optional>

#include <deept/backward/walk/backward_pass.hpp>
#include <deept/verify/search/branch_search.hpp>

// Branching on the signs of ReLUs, with backward passes as the bounds.

namespace deept::detail {

namespace tuning {
inline constexpr Index few_splits = 24;            ///< for a margin that is nearly positive
inline constexpr Index trial_splits = 4;           ///< before its progress is judged
inline constexpr double least_progress = 1.0 / 3;  ///< as a share of the rate that would just succeed
inline constexpr Index neurons_in_reach = 6;       ///< how many those few splits get to on one path
inline constexpr Index deepest_search = 200;       ///< no search that goes so deep would end
inline constexpr Ascent quick_ascent{.rounds = 6, .step = 0.15};
inline constexpr Ascent root_ascent{.rounds = 12, .step = 0.04, .decay = 1};
inline constexpr Ascent branch_ascent{.rounds = 8, .step = 0.1, .decay = 0.9};
inline constexpr Ascent leaf_ascent{.rounds = 80, .step = 0.1, .decay = 0.95};
}  // namespace tuning

/// Roughly the most that a few splits could add to a bound.
inline double room_for_splits(const BackwardBound& part) {
  const auto& splits = part.state.splits;
  double gaps = 0;
  for (Index i = 0; i < std::min(std::ssize(splits), tuning::neurons_in_reach); ++i) gaps += splits[i].gap;
  return gaps;
}

/// On the ReLU whose relaxation costs most.
class NeuronSplits final : public BranchSplits<BackwardBound> {
 public:
  std::vector<BackwardBound> split(BackwardBound part) const override {
    if (part.state.splits.empty()) return {};
    const Split worst = part.state.splits.front();
    std::vector<BackwardBound> sides;
    for (const double side : {1.0, -1.0}) {
      part.state.choices.at(worst.rule).sides[worst.neuron] = side;
      sides.push_back(part);
    }
    return sides;
  }
};

/// Bounds on `weights . (y - centre)`. It refers to the pass.
template <Backend B>
class BackwardBounds final : public BranchBounds<BackwardBound> {
 public:
  /// A part that has no ReLU left to split goes on with `at_leaves`, since a near miss there would end the search.
  BackwardBounds(const BackwardPass<B>& pass, Eigen::VectorXd weights, const Ascent& ascent,
                 const std::optional<Ascent>& at_leaves = {})
      : pass_(pass), weights_(std::move(weights)), ascent_(ascent), at_leaves_(at_leaves) {}

  std::optional<std::monostate> tighten(std::span<Branch<BackwardBound>> batch) override {
    std::vector<Branch<BackwardBound>*> branches;
    for (auto& branch : batch) branches.push_back(&branch);
    tune(branches, ascent_);
    if (!at_leaves_) return std::nullopt;
    std::erase_if(branches, [&](const auto* branch) {
      return !branch->part.state.splits.empty() || branch->part.bound > at_leaves_->enough;
    });
    tune(branches, *at_leaves_);
    return std::nullopt;
  }

 private:
  void tune(const std::vector<Branch<BackwardBound>*>& branches, const Ascent& ascent) const {
    pass_.tune_each(
        std::ssize(branches), ascent, [&](Index k) { return BackwardWalk{std::move(branches[k]->part), weights_}; },
        [&](Index k, BackwardWalk& walk) {
          branches[k]->raise_to(walk.part.bound);
          branches[k]->part = std::move(walk.part);
        });
  }

  const BackwardPass<B>& pass_;
  Eigen::VectorXd weights_;
  Ascent ascent_;
  std::optional<Ascent> at_leaves_;
};

/// The bound of `root`, raised by a few splits while it is not above `needed`, but near and rising.
template <Backend B>
double briefly_branched(const BackwardPass<B>& pass, const Eigen::VectorXd& weights, BackwardBound root,
                        double needed) {
  const double start = root.bound;
  BackwardBounds<B> bounds(pass, weights, tuning::quick_ascent.until(needed));
  const NeuronSplits splits;
  BranchSearch<BackwardBound> search(bounds, splits, {.goal = needed});
  search.start(Branch<BackwardBound>{std::move(root), start});
  search.run(Deadline::none(), [&] {
    const Branch<BackwardBound>& lowest = search.open().next();
    const Index made = search.splits_made();
    const double share_spent = static_cast<double>(made) / tuning::few_splits;
    const bool stalled =
        made >= tuning::trial_splits && lowest.margin - start < tuning::least_progress * share_spent * (needed - start);
    return made == tuning::few_splits || stalled || !(lowest.margin + room_for_splits(lowest.part) > needed);
  });
  return search.result().margin;
}

/// Whether `weights . (y - centre)` is shown to exceed `needed`. If tuning falls short it branches, until the deadline,
/// until it is `interrupted`, or until a branch has no ReLU left.
template <Backend B>
bool exceeds(const BackwardPass<B>& pass, const Eigen::VectorXd& weights, double needed, const Deadline& deadline,
             const std::function<bool()>& interrupted = nullptr) {
  BackwardBound root = pass.first_bound(weights, needed);
  if (root.bound > needed || deadline.passed() || (interrupted && interrupted())) return root.bound > needed;
  root = pass.tuned({std::move(root), weights}, tuning::root_ascent.until(needed));
  const double start = root.bound;
  BackwardBounds<B> bounds(pass, weights, tuning::branch_ascent.until(needed), tuning::leaf_ascent.until(needed));
  const NeuronSplits splits;
  BranchSearch<BackwardBound> search(bounds, splits, {.goal = needed, .room = SearchPlan::depth_first});
  search.start(Branch<BackwardBound>{std::move(root), start});
  search.run(deadline, [&] {
    return !search.may_prove() || search.open().size() > tuning::deepest_search || (interrupted && interrupted());
  });
  return search.result().margin > needed;
}

}  // namespace deept::detail
