#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include <deept/backend/openmp.hpp>
#include <deept/verify/property/splitter.hpp>

// Branch and bound over the inputs of one case of a property (docs/vnnlib.md).

namespace deept::detail::branching {

/// The parts that are left, with the one that came nearest to a violation first. Order does not matter to a proof, so
/// once they are many the newest comes first, which keeps their number down.
class Frontier {
 public:
  /// `room` is how many parts may be kept in order.
  explicit Frontier(std::size_t room) : room_(room) {}

  bool empty() const { return ordered_.empty() && overflow_.empty(); }

  void add(Part part) {
    if (ordered_.size() >= room_) return overflow_.push_back(std::move(part));
    ordered_.push_back(std::move(part));
    std::push_heap(ordered_.begin(), ordered_.end(), farther);
  }

  Part take() {
    auto& from = overflow_.empty() ? ordered_ : overflow_;
    if (overflow_.empty()) std::pop_heap(ordered_.begin(), ordered_.end(), farther);
    Part part = std::move(from.back());
    from.pop_back();
    return part;
  }

 private:
  static bool farther(const Part& a, const Part& b) { return a.shortfall > b.shortfall; }

  std::size_t room_;
  std::vector<Part> ordered_;
  std::vector<Part> overflow_;
};

/// Some steps of depth-first search from one part.
struct Dive {
  std::vector<Part> parts;
  Findings findings;

  void run(Splitter splitter, int steps) {
    for (int step = 0; step < steps && !parts.empty(); ++step) {
      splitter.narrow(parts.back());
      splitter.halve_last(parts);
    }
    findings = std::move(splitter.findings);
  }
};

/// How the work is dealt out. It does not depend on the number of threads, and so neither do results.
struct Pace {
  std::size_t dives;  ///< side by side
  int steps;          ///< in each
};

/// Goes on a round at a time, so that its caller can look at the clock and replay suspects.
class BoxSearch {
 public:
  /// Refers to `one`. `parts` is not empty, and `searches` of these may share the memory.
  BoxSearch(const PropertyCase& one, Pace pace, std::vector<Part> parts, Index searches)
      : case_(one), pace_(pace), frontier_((Index{1} << 23) / searches / numbers_in(parts.front())) {
    for (Part& part : parts) frontier_.add(std::move(part));
  }

  const PropertyCase& subject() const { return case_; }
  bool finished() const { return frontier_.empty(); }

  /// `make_splitter` is called from several threads.
  Findings advance(const std::function<Splitter()>& make_splitter) {
    std::vector<Dive> dives;
    while (dives.size() < pace_.dives && !frontier_.empty()) dives.emplace_back().parts.push_back(frontier_.take());
    side_by_side(std::ssize(dives), true, [&](Index k) { dives[k].run(make_splitter(), pace_.steps); });
    Findings all;
    for (Dive& dive : dives) {
      for (Part& part : dive.parts) frontier_.add(std::move(part));
      all.suspects.insert(all.suspects.end(), dive.findings.suspects.begin(), dive.findings.suspects.end());
      all.stuck = all.stuck || dive.findings.stuck;
    }
    return all;
  }

 private:
  static Index numbers_in(const Part& part) {
    return 32 + 2 * part.box.size() + std::ssize(part.open) + (part.inherited ? part.inherited->size() : 0);
  }

  const PropertyCase& case_;
  Pace pace_;
  Frontier frontier_;
};

}  // namespace deept::detail::branching
