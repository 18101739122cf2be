#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include <deept/backend/openmp.hpp>
#include <deept/verify/property/narrower.hpp>
#include <deept/verify/search/branch_search.hpp>

// Branching on the inputs of one case of a property (docs/vnnlib.md).

namespace deept::detail::branching {

namespace tuning {
inline constexpr Index parts_per_task = 8;                 ///< which one thread narrows in a row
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
    if (part.open.empty() || part.cut < 0) return {};
    const Index cut = part.cut;
    const double middle = part.box.centre(cut);
    std::vector<Part> halves;
    halves.emplace_back(part).box.upper[cut] = middle;
    halves.emplace_back(std::move(part)).box.lower[cut] = middle;
    return halves;
  }
};

class NarrowingBounds final : public BranchBounds<Part, Witness> {
 public:
  using Confirm = std::function<std::optional<Witness>(const std::vector<Eigen::VectorXd>& suspects)>;

  /// `make_narrower` is called from several threads.
  NarrowingBounds(std::function<Narrower()> make_narrower, Confirm confirm)
      : make_narrower_(std::move(make_narrower)), confirm_(std::move(confirm)) {}

  std::optional<Witness> tighten(std::span<Branch<Part>> batch) override {
    const Index size = std::ssize(batch), tasks = (size + tuning::parts_per_task - 1) / tuning::parts_per_task;
    std::vector<std::vector<Eigen::VectorXd>> suspects(tasks);
    side_by_side(tasks, true, [&](Index task) {
      Narrower narrower = make_narrower_();
      for (Index k = task; k < size; k += tasks) {
        narrower.narrow(batch[k].part);
        note_progress(batch[k]);
      }
      suspects[task] = std::move(narrower.suspects);
    });
    for (const auto& some : suspects) {
      if (auto found = confirm_(some)) return found;
    }
    return std::nullopt;
  }

 private:
  std::function<Narrower()> make_narrower_;
  Confirm confirm_;
};

/// The search of one case, from a `root` that has been narrowed. `searches` of these may share the memory.
struct CaseSearch {
  CaseSearch(const PropertyCase& one, NarrowingBounds its_bounds, Part root, Index batch, Index searches)
      : subject(one),
        bounds(std::move(its_bounds)),
        search(bounds, splits, {.batch = batch, .room = tuning::numbers_in_order / searches / numbers_in(root)}) {
    Branch<Part> branch{std::move(root)};
    note_progress(branch);
    search.start(std::move(branch));
  }
  CaseSearch(const CaseSearch&) = delete;
  CaseSearch& operator=(const CaseSearch&) = delete;

  static Index numbers_in(const Part& part) {
    return tuning::numbers_per_part + 2 * part.box.size() + std::ssize(part.open) +
           (part.inherited ? part.inherited->size() : 0);
  }

  const PropertyCase& subject;
  NarrowingBounds bounds;
  InputSplits splits;
  BranchSearch<Part, Witness> search;
};

}  // namespace deept::detail::branching
