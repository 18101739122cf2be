#pragma once

#include <functional>
#include <limits>
#include <span>
#include <variant>

#include <deept/backend/host/order.hpp>
#include <deept/backend/time_limit.hpp>
#include <deept/verify/search/frontier.hpp>

// Branch and bound, whatever is bounded and however it is split (docs/code.md).

namespace deept::detail {

/// A way to bound parts. `Witness` is a counterexample, for those that may come across one.
template <class Part, class Witness = std::monostate>
class BranchBounds {
 public:
  virtual ~BranchBounds() = default;

  /// Raises the margins of a batch, each of which starts with its parent's. It may note in a part how to split it.
  virtual std::optional<Witness> tighten(std::span<Branch<Part>> batch) = 0;
};

/// A way to split parts.
template <class Part>
class BranchSplits {
 public:
  virtual ~BranchSplits() = default;

  /// Parts that together cover `part`, or none if splitting cannot help.
  virtual std::vector<Part> split(Part part) const = 0;
};

struct SearchPlan {
  static constexpr Index depth_first = 0, best_first = std::numeric_limits<Index>::max();

  double goal = 0;          ///< a branch is proved once its margin is above this
  Index batch = 1;          ///< how many branches a round splits. Results depend on it, and so not on the threads
  Index room = best_first;  ///< that of the `Frontier`
};

/// Proved if the margin is above the goal, refuted if there is a witness, and otherwise open.
template <class Witness>
struct SearchResult {
  double margin;  ///< over the whole region
  std::optional<Witness> witness;
  bool has_branches_left;  ///< more time may decide it
};

/// It refers to its bounds and splits. What they throw passes through, and leaves the result sound.
template <class Part, class Witness = std::monostate>
class BranchSearch {
 public:
  BranchSearch(BranchBounds<Part, Witness>& bounds, const BranchSplits<Part>& splits, const SearchPlan& plan)
      : bounds_(bounds), splits_(splits), plan_(plan), open_(plan.room) {}

  /// `roots` have been bounded, and cover the region. Until this is called, nothing is proved.
  void start(std::vector<Branch<Part>> roots) { settled_ = keep_open(std::move(roots)); }
  void start(Branch<Part> root) {
    std::vector<Branch<Part>> roots;
    roots.push_back(std::move(root));
    start(std::move(roots));
  }

  /// Splits and bounds until it is over, or until the deadline or `pauses`, which it consults before each round.
  void run(const Deadline& deadline, const std::function<bool()>& pauses = nullptr) {
    while (!is_over() && !deadline.passed() && !(pauses && pauses())) advance();
  }

  /// One round, for a caller that takes turns among searches. It must not be over.
  void advance() {
    double settled = settled_;
    std::vector<Branch<Part>> batch;
    for (Index k = 0; k < plan_.batch && open_.size() > 0; ++k, ++splits_made_) {
      Branch<Part> parent = open_.take();
      settled_ = lower_of(settled_, parent.margin);  // which stands if this round throws
      std::vector<Part> parts = splits_.split(std::move(parent.part));
      if (parts.empty()) settled = lower_of(settled, parent.margin);
      for (Part& part : parts) batch.push_back({std::move(part), parent.margin});
    }
    if (!batch.empty()) witness_ = bounds_.tighten(batch);
    settled_ = std::min(settled, keep_open(std::move(batch)));
  }

  bool is_over() const { return witness_ || open_.size() == 0; }
  /// False once a branch has been given up.
  bool may_prove() const { return !witness_ && settled_ > plan_.goal; }
  const Frontier<Part>& open() const { return open_; }
  Index splits_made() const { return splits_made_; }

  SearchResult<Witness> result() const { return {lower_of(settled_, open_.least_margin()), witness_, !is_over()}; }

 private:
  /// Keeps those that are not proved, and returns the least margin of the others.
  double keep_open(std::vector<Branch<Part>> branches) {
    double least = infinity<double>;
    for (const Index k : ascending_order(std::ssize(branches), [&](Index i) { return -branches[i].order(); })) {
      if (branches[k].margin > plan_.goal) {
        least = std::min(least, branches[k].margin);
      } else {
        open_.add(std::move(branches[k]));
      }
    }
    return least;
  }

  BranchBounds<Part, Witness>& bounds_;
  const BranchSplits<Part>& splits_;
  SearchPlan plan_;
  Frontier<Part> open_;
  double settled_ = -infinity<double>;  // the least margin of the branches that are done with
  Index splits_made_ = 0;
  std::optional<Witness> witness_;
};

}  // namespace deept::detail
