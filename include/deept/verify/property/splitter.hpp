#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <deept/backend/time_limit.hpp>
#include <deept/verify/property/box_bounds.hpp>

namespace deept::detail::branching {

/// A box, and the clauses that may still hold in it.
struct Part {
  Box box;
  std::vector<Index> open;
  Inheritance inherited;
  double shortfall = infinity<double>;  ///< of the point that came nearest to a violation
};

/// What some steps of a search came across.
struct Findings {
  std::vector<Eigen::VectorXd> suspects;  ///< points at which a clause seems to hold
  bool stuck = false;                     ///< something was dropped that no halving would rule out
};

/// Bounds and halves the parts of one case. For one thread.
class Splitter {
 public:
  Splitter(const PropertyCase& one, std::unique_ptr<BoxBounds> bounds, const Deadline& deadline)
      : clauses_(one.bad), written_(witness_box(one)), bounds_(std::move(bounds)), deadline_(deadline) {}

  /// Drops the clauses that cannot hold in `part`, and shrinks its box around where the others can.
  /// Throws `Interrupted` after the deadline.
  void narrow(Part& part) {
    part.inherited = bounds_->enter(part.box, part.inherited);
    part.shortfall = infinity<double>;
    blame_.setZero(part.box.size());
    std::optional<Box> hull;
    std::erase_if(part.open, [&](Index k) {
      if (deadline_.passed()) throw Interrupted();
      Box box = part.box;
      const auto plane = clip_to(clauses_[k], box);
      if (!plane) return true;
      const double nearest = try_point(clauses_[k], lowest_corner(*plane, box)), blur = blur_of(clauses_[k], box);
      const double noise = noise_in(clauses_[k]);
      if (nearest <= blur + noise && least(*plane, box) >= -blur - 3 * noise) {
        try_point(clauses_[k], box.centre());
        return findings.stuck = true;
      }
      part.shortfall = std::min(part.shortfall, nearest);
      if (hull) box.join(*hull);
      hull = std::move(box);
      return false;
    });
    if (!hull) return;
    for (Index i = 0; i < hull->size(); ++i) blame_[i] *= hull->radius(i) / (part.box.radius(i) + underflow_error);
    entered_ = std::exchange(part.box, std::move(*hull));
  }

  /// Drops the clauses of the part just narrowed that branching on neurons rules out, up to the first that it does not.
  void branch_on_neurons(Part& part, const std::function<bool()>& stop) {
    while (!part.open.empty()) {
      const Clause& clause = clauses_[part.open.back()];
      if (clause.empty()) return;
      const Eigen::VectorXd shares = best_shares(planes_of(clause, entered_), entered_);
      if (!bounds_->positive_by_neurons(objective_of(clause, shares, entered_, bounds_->output_sizes()), stop)) return;
      part.open.pop_back();
    }
  }

  /// Replaces the last of `parts`, which was just narrowed, with what is left to search of it: nothing, or its halves
  /// across the input that is most to blame.
  void halve_last(std::vector<Part>& parts) {
    Part part = std::move(parts.back());
    parts.pop_back();
    if (part.open.empty()) return;
    Index best = -1;
    const bool informed = blame_.allFinite() && blame_.sum() > 0;
    const auto score = [&](Index i) { return informed ? blame_[i] : part.box.radius(i); };
    for (Index i = 0; i < part.box.size(); ++i) {
      if (part.box.is_free(i) && (best < 0 || score(i) > score(best))) best = i;
    }
    if (best < 0) {
      findings.stuck = true;
      return;
    }
    const double middle = part.box.centre(best);
    parts.emplace_back(part).box.upper[best] = middle;
    parts.emplace_back(std::move(part)).box.lower[best] = middle;
  }

  /// Of the part just narrowed.
  bool has_finite_outputs() const { return bounds_->output_sizes().allFinite(); }

  Findings findings;

 private:
  std::vector<Plane> planes_of(const Clause& clause, const Box& box) {
    std::vector<Objective> objectives;
    for (Index k = 0; k < std::ssize(clause); ++k)
      objectives.push_back(
          objective_of(clause, Eigen::VectorXd::Unit(std::ssize(clause), k), box, bounds_->output_sizes()));
    return bounds_->planes_below(objectives);
  }

  /// Shrinks `box` around where `clause` can hold, and returns the best plane. Empty if that is nowhere.
  std::optional<Plane> clip_to(const Clause& clause, Box& box) {
    if (clause.empty()) return Plane{Eigen::VectorXd::Zero(box.size()), -1};
    const std::vector<Plane> planes = planes_of(clause, box);
    for (const Plane& plane : planes) {
      if (!clip(box, plane)) return std::nullopt;
    }
    const Objective objective = objective_of(clause, best_shares(planes, box), box, bounds_->output_sizes());
    Plane tuned = bounds_->tuned_plane(objective, box, blame_);
    if (!clip(box, tuned)) return std::nullopt;
    return tuned;
  }

  /// Returns the shortfall there.
  double try_point(const Clause& clause, const Eigen::VectorXd& point) {
    const Eigen::VectorXd x = written_.nearest(point);
    const double lacking = shortfall(clause, x, bounds_->outputs_at(x));
    if (lacking <= 0) findings.suspects.push_back(x);
    return lacking;
  }

  /// An excess this near 0 is a tie: the room that bounds leave for rounding keeps them from settling it.
  double blur_of(const Clause& clause, const Box& box) const {
    double size = 0, error = 0;
    for (const Inequality& inequality : clause) {
      error = std::max(error, inequality.error);
      for (const auto& term : inequality.inputs) size += std::abs(term.coefficient) * box.magnitude(term.entry);
      for (const auto& term : inequality.outputs)
        size += std::abs(term.coefficient) * bounds_->output_sizes()[term.entry];
    }
    return std::isfinite(size) ? (0x1p-37 + 4 * error) * size + 0x1p-100 : 0;
  }

  /// How far a runtime's rounding can move an excess. Within that of 0, neither bounds nor a witness can settle it.
  double noise_in(const Clause& clause) const {
    const Eigen::VectorXd each = bounds_->output_noise();
    double largest = 0;
    for (const Inequality& inequality : clause) {
      double noise = 0;
      for (const auto& term : inequality.outputs) noise += std::abs(term.coefficient) * each[term.entry];
      largest = std::max(largest, noise);
    }
    return std::isfinite(largest) ? largest : 0;
  }

  const std::vector<Clause>& clauses_;
  Box written_;
  std::unique_ptr<BoxBounds> bounds_;
  const Deadline& deadline_;
  Box entered_;
  Eigen::VectorXd blame_;
};

}  // namespace deept::detail::branching
