#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <deept/backend/time_limit.hpp>
#include <deept/domain/storage/known_ranges.hpp>
#include <deept/verify/property/box_bounds.hpp>
#include <deept/verify/property/input_set.hpp>

namespace deept::detail::branching {

namespace tuning {
// A clause is given up where its excess is within these of 0 throughout a box.
inline constexpr double tie_share = 0x1p-37;  ///< of the size of its terms
inline constexpr double least_tie = 0x1p-100;
inline constexpr double tie_errors = 4;  ///< times the error of its numbers
inline constexpr double tie_noises = 3;  ///< times a runtime's rounding
}  // namespace tuning

/// Whether the outputs' known ranges rule it out. Unlike a bound, they settle a tie, as at the limit of a clip.
inline bool is_out_of_range(const Clause& clause, const KnownRanges& known) {
  return !known.empty() && std::ranges::any_of(clause, [&](const Inequality& inequality) {
    Interval excess = Interval{-inequality.bound}.widened_by(inequality.error);
    for (const auto& term : inequality.outputs)
      excess = sum_of_ranges(excess, scaled_range(term.coefficient, known[term.entry], inequality.error));
    return inequality.inputs.empty() && (inequality.strict ? excess.low >= 0 : excess.low > 0);
  });
}

/// A box, and the clauses that may still hold in it.
struct Part {
  const PropertyCase* of;
  Box box;
  std::vector<Index> open;
  Inheritance inherited = nullptr;
  double shortfall = infinity<double>;  ///< of the point that came nearest to a violation
  Index cut = -1;                       ///< the input that is most to blame, if any is free
  std::vector<Inheritance> cases = {};  ///< to split it into, in place of halves
  bool is_finite = true;                ///< its outputs were bounded
  bool has_tie = false;                 ///< a clause was dropped that no halving would rule out
};

/// A point of a case at which a clause seems to hold.
struct Suspect {
  const PropertyCase* of;
  Eigen::VectorXd x;
};

/// Narrows parts, one at a time. It refers to what it is given, and is for one thread.
class Narrower {
 public:
  Narrower(std::unique_ptr<BoxBounds> bounds, const InputSet& inputs, const KnownRanges& known_outputs)
      : bounds_(std::move(bounds)), inputs_(inputs), known_(known_outputs) {}

  /// Drops the clauses that cannot hold in `part`, and shrinks its box around where the others can.
  /// Throws `Interrupted` past the time limit.
  void narrow(Part& part) {
    if (!inputs_.shrink(part.box)) return part.open.clear();
    part.inherited = bounds_->enter(part.box, part.inherited);
    drop_and_shrink(part);
  }

  /// The same again, with tighter bounds if there are any, in up to `share` of the time that is left.
  void narrow_closely(Part& part, double share) {
    const Inheritance closer = bounds_->enter_closely(part.box, part.inherited, share);
    if (!closer) return;
    part.inherited = closer;
    drop_and_shrink(part);
  }

  /// Drops the clauses of the part just narrowed that branching on neurons rules out, up to the first that it does not.
  /// `is_violation` is shown each point at which one seems to hold, and may end this.
  void branch_on_neurons(Part& part, const Deadline& deadline,
                         const std::function<bool(const Suspect&)>& is_violation) {
    while (!part.open.empty()) {
      const Clause& clause = case_->bad[part.open.back()];
      if (clause.empty()) return;
      std::vector<Objective> excesses = excesses_of(clause, entered_);
      const Eigen::VectorXd shares = shares_for(clause, bounds_->planes_below(excesses), entered_);
      if (excesses.size() == 1) excesses.clear();  // that one is the objective
      const auto inspect = [&](const Eigen::VectorXd& x) {
        return try_point(clause, x) <= 0 && is_violation(suspects.back());
      };
      if (!bounds_->positive_by_neurons(objective_of(clause, shares, entered_, bounds_->output_sizes()), excesses,
                                        deadline, inspect))
        return;
      part.open.pop_back();
    }
  }

  std::vector<Suspect> suspects;

 private:
  void drop_and_shrink(Part& part) {
    if (std::exchange(case_, part.of) != part.of) written_ = witness_box(*case_);
    const std::vector<Clause>& clauses = case_->bad;
    part.shortfall = infinity<double>;
    part.is_finite = bounds_->output_sizes().allFinite();
    blame_.setZero(part.box.size());
    std::optional<Box> hull;
    std::erase_if(part.open, [&](Index k) {
      check_time_limit();
      if (part.is_finite && is_out_of_range(clauses[k], known_)) return true;
      Box box = part.box;
      const auto plane = clip_to(clauses[k], box);
      if (!plane) return true;
      const double nearest = try_point(clauses[k], lowest_corner(*plane, box)), blur = blur_of(clauses[k], box);
      const double noise = noise_in(clauses[k]);
      if (nearest <= blur + noise && least(*plane, box) >= -blur - tuning::tie_noises * noise) {
        try_point(clauses[k], box.centre());
        return part.has_tie = true;
      }
      part.shortfall = std::min(part.shortfall, nearest);
      if (hull) box.join(*hull);
      hull = std::move(box);
      return false;
    });
    if (!hull) return;
    for (Index i = 0; i < hull->size(); ++i) blame_[i] *= hull->radius(i) / (part.box.radius(i) + underflow_error);
    entered_ = std::exchange(part.box, std::move(*hull));
    part.cut = most_to_blame(part.box);
    part.cases = bounds_->cases_of(part.inherited);
  }

  Index most_to_blame(const Box& box) const {
    const bool informed = blame_.allFinite() && blame_.sum() > 0;
    const auto score = [&](Index i) { return informed ? blame_[i] : box.radius(i); };
    Index best = -1;
    for (Index i = 0; i < box.size(); ++i) {
      if (box.is_free(i) && (best < 0 || score(i) > score(best))) best = i;
    }
    return best;
  }

  std::vector<Objective> excesses_of(const Clause& clause, const Box& box) const {
    std::vector<Objective> objectives;
    for (Index k = 0; k < std::ssize(clause); ++k)
      objectives.push_back(
          objective_of(clause, Eigen::VectorXd::Unit(std::ssize(clause), k), box, bounds_->output_sizes()));
    return objectives;
  }

  /// Shrinks `box` around where `clause` can hold, and returns the best plane. Empty if that is nowhere.
  std::optional<Plane> clip_to(const Clause& clause, Box& box) {
    if (clause.empty()) return Plane{Eigen::VectorXd::Zero(box.size()), -1};
    const std::vector<Plane> planes = bounds_->planes_below(excesses_of(clause, box));
    for (const Plane& plane : planes) {
      if (!clip(box, plane)) return std::nullopt;
    }
    const Objective objective = objective_of(clause, shares_for(clause, planes, box), box, bounds_->output_sizes());
    Plane tuned = bounds_->tuned_plane(objective, box, blame_);
    if (!clip(box, tuned)) return std::nullopt;
    return tuned;
  }

  /// Returns the shortfall there.
  double try_point(const Clause& clause, const Eigen::VectorXd& point) {
    const Eigen::VectorXd x = inputs_.nearest(point, written_);
    const double lacking = shortfall(clause, x, bounds_->outputs_at(x));
    if (lacking <= 0) suspects.push_back({case_, x});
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
    return std::isfinite(size) ? (tuning::tie_share + tuning::tie_errors * error) * size + tuning::least_tie : 0;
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

  const PropertyCase* case_ = nullptr;
  Box written_;
  std::unique_ptr<BoxBounds> bounds_;
  const InputSet& inputs_;
  const KnownRanges& known_;
  Box entered_;
  Eigen::VectorXd blame_;
};

}  // namespace deept::detail::branching
