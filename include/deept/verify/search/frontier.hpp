#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include <deept/backend/backend.hpp>

namespace deept::detail {

/// The lower of two margins. NaN counts as -infinity.
inline double lower_of(double a, double b) {
  return std::isnan(a) || std::isnan(b) ? -infinity<double> : std::min(a, b);
}

/// A part of a region, and what is known of it.
template <class Part>
struct Branch {
  Part part;
  double margin = -infinity<double>;  ///< a lower bound on what must be proved, throughout the part
  std::optional<double> rank = {};    ///< the lowest is split first. If empty, the margin is the rank

  /// Takes a new lower bound if it is better. NaN never is.
  void raise_to(double bound) { margin = bound > margin ? bound : margin; }

  double order() const { return rank.value_or(margin); }
  static bool comes_later(const Branch& a, const Branch& b) { return a.order() > b.order(); }
};

/// The branches that are left, lowest rank first. Order does not matter to a proof, so once they are many the newest
/// comes first, which keeps their number down.
template <class Part>
class Frontier {
 public:
  /// `room` is how many may be kept in order.
  explicit Frontier(Index room) : room_(room) {}

  Index size() const { return std::ssize(ordered_) + std::ssize(overflow_); }
  const Branch<Part>& next() const { return overflow_.empty() ? ordered_.front() : overflow_.back(); }

  double least_margin() const {
    double least = infinity<double>;
    for (const Branch<Part>& branch : ordered_) least = lower_of(least, branch.margin);
    for (const Branch<Part>& branch : overflow_) least = lower_of(least, branch.margin);
    return least;
  }

  void add(Branch<Part> branch) {
    if (std::ssize(ordered_) >= room_) return overflow_.push_back(std::move(branch));
    ordered_.push_back(std::move(branch));
    std::push_heap(ordered_.begin(), ordered_.end(), Branch<Part>::comes_later);
  }

  Branch<Part> take() {
    auto& from = overflow_.empty() ? ordered_ : overflow_;
    if (overflow_.empty()) std::pop_heap(ordered_.begin(), ordered_.end(), Branch<Part>::comes_later);
    Branch<Part> branch = std::move(from.back());
    from.pop_back();
    return branch;
  }

 private:
  Index room_;
  std::vector<Branch<Part>> ordered_;
  std::vector<Branch<Part>> overflow_;
};

}  // namespace deept::detail
