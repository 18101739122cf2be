#pragma once

#include <algorithm>
#include <atomic>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include <deept/backend/openmp.hpp>
#include <deept/verify/property/narrower.hpp>
#include <deept/verify/search/branch_search.hpp>

// Branching on the inputs of a property (docs/vnnlib.md).

namespace deept::detail::branching {

namespace tuning {
inline constexpr Index numbers_in_order = Index{1} << 23;  ///< in all the parts that are kept in order
inline constexpr Index numbers_per_part = 32;              ///< beside its vectors
}  // namespace tuning

/// A part has no margin to measure: it is proved once it has no clause left, and the nearest to a violation comes
/// first.
inline void note_progress(Branch<Part>& branch) {
  if (branch.part.open.empty() && !branch.part.has_tie) branch.raise_to(infinity<double>);
  branch.rank = branch.part.open.empty() ? -infinity<double> : branch.part.shortfall;  // a tie leaves at once
}

class InputSplits final : public BranchSplits<Part> {
 public:
  std::vector<Part> split(Part part) const override {
    if (part.open.empty()) return {};
    std::vector<Part> parts;
    for (const Inheritance& each : std::exchange(part.cases, {})) parts.emplace_back(part).inherited = each;
    if (!parts.empty() || part.cut < 0) return parts;
    const Index cut = part.cut;
    const double middle = part.box.centre(cut);
    parts.emplace_back(part).box.upper[cut] = middle;
    parts.emplace_back(std::move(part)).box.lower[cut] = middle;
    return parts;
  }
};

/// Narrows a batch of parts, of any cases, on all threads.
class NarrowingBounds final : public BranchBounds<Part, Witness> {
 public:
  using Confirm = std::function<std::optional<Witness>(const Suspect&)>;

  /// `make_narrower` is called once for each thread, if they are `shared`.
  NarrowingBounds(std::function<Narrower()> make_narrower, Confirm confirm, bool shared)
      : make_narrower_(std::move(make_narrower)), confirm_(std::move(confirm)), shared_(shared) {}

  Narrower& first() { return of_thread(0); }

  std::optional<Witness> tighten(std::span<Branch<Part>> batch) override {
    const Index size = std::ssize(batch), threads = shared_ ? std::clamp<Index>(size, 1, thread_count()) : 1;
    of_thread(threads - 1);
    std::vector<std::vector<Suspect>> suspects(size);
    const Index run = size > 2 * threads ? 2 : 1;
    std::atomic<Index> next = 0;
    side_by_side(threads, true, [&](Index thread) {
      // Both halves of a box go to one thread, which then works out only what differs between them.
      for (Index k = next.fetch_add(run); k < size; k = (k + 1) % run != 0 ? k + 1 : next.fetch_add(run)) {
        narrowers_[thread].narrow(batch[k].part);
        note_progress(batch[k]);
        suspects[k] = std::exchange(narrowers_[thread].suspects, {});
      }
    });
    for (const auto& some : suspects) {
      if (auto found = confirm(some)) return found;
    }
    return std::nullopt;
  }

  std::optional<Witness> confirm(const std::vector<Suspect>& suspects) const {
    for (const Suspect& suspect : suspects) {
      if (auto found = confirm_(suspect)) return found;
    }
    return std::nullopt;
  }

 private:
  Narrower& of_thread(Index thread) {
    while (std::ssize(narrowers_) <= thread) narrowers_.push_back(make_narrower_());
    return narrowers_[thread];
  }

  std::function<Narrower()> make_narrower_;
  Confirm confirm_;
  bool shared_;
  std::deque<Narrower> narrowers_;
};

/// How many parts like this one a search may keep in order.
inline Index room_for(const Part& part) {
  return tuning::numbers_in_order / (tuning::numbers_per_part + 2 * part.box.size() + std::ssize(part.open) +
                                     (part.inherited ? part.inherited->size() : 0));
}

}  // namespace deept::detail::branching
