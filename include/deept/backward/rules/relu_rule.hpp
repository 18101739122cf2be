#pragma once

#include <Eigen/Core>
#include <vector>

#include <deept/domain/history/sweep.hpp>
#include <deept/domain/storage/dual_norm.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr double first_bend = 0.4;
}  // namespace tuning

/// ReLU in a backward pass (docs/tight.md, lemma 18). A neuron that can take both signs is `x = c + A xi + e`, with
/// `|e| <= rest`.
///
/// Under a positive weight it needs a line below: `a x`, for any `a` in [0, 1]. Under a negative one it needs the
/// excess `relu(x) - a x` bounded above, which the chord does with a constant. Here that stays a convex function of `A
/// xi`.
class ReluRule final : public Rule {
 public:
  struct Neuron {
    Index entry;
    double centre;
    double new_centre;
    double gap;    ///< the height of the forward band
    double reach;  ///< the largest `|A xi|`
    double rest;
    Eigen::VectorXd line;  ///< `A`; empty if the costs cannot depend on the input
  };

  ReluRule(Eigen::VectorXd slopes, std::vector<Neuron> neurons, OriginPtr origin)
      : slopes_(std::move(slopes)), neurons_(std::move(neurons)), origin_(std::move(origin)) {}

  template <Backend B>
  Buffer<B> pull(const Buffer<B>& weights, Sweep<B>& sweep) const {
    bool has_branched = false;
    const Buffer<B> all_lines = sweep.columns([&](Index walk) -> Eigen::VectorXd {
      const Choices& choices = choices_in(sweep.state(walk));
      has_branched = has_branched || choices.sides.any();
      return lines_of(choices).reshaped();
    });
    const WalkCount<B> walks = sweep.walks();
    const Index size = weights.size();
    const auto *weight = weights.data(), *line = all_lines.data();
    Buffer<B> scales;  // the multipliers are in proportion to the largest weight of a relaxed neuron
    if (has_branched) {
      scales = fold_each_row<B>(walks, size / walks, Largest{}, [=] DEEPT_HD(Index walk, Index e) {
        return line[is_relaxed * size + e * walks + walk] != 0 ? magnitude(weight[e * walks + walk]) : 0;
      });
    }
    const auto* scale = scales.data();
    const Buffer<B> pulled = tabulate<B>(1, size, [=] DEEPT_HD(Index, Index i) {
      return weight[i] * line[(weight[i] > 0 ? lower : upper) * size + i] -
             (scale ? scale[i % walks] * line[multiplier * size + i] : 0);
    });
    sweep.read_later({weights, pulled},
                     [this, &sweep](Index walk, auto read) { charge(read[0], read[1], sweep.state(walk)); });
    return pulled;
  }

  template <Backend B>
  Buffer<B> push(const Buffer<B>& dx, Sweep<B>& sweep) const {
    std::vector<std::vector<Goal>> goals(sweep.walks());
    const Buffer<B> lines = sweep.columns([&](Index walk) -> Eigen::VectorXd {
      WorstCase worst = worst_case(sweep.state(walk));
      goals[walk] = std::move(worst.goals);
      return worst.lines.reshaped();
    });
    sweep.read_later({dx}, [this, goals = std::move(goals), &sweep](Index walk, auto read) {
      climb(goals[walk], read[0], sweep.state(walk));
    });
    const Index size = dx.size();
    const auto *in = dx.data(), *line = lines.data();
    return tabulate<B>(1, size, [=] DEEPT_HD(Index, Index e) { return line[e] * in[e] + line[size + e]; });
  }

 private:
  using Costs = InputTerms::Costs;
  enum Knob : Index { lower, upper, bend, multiplier, knob_count };
  static constexpr Index is_relaxed = bend;  // a column of `lines_of`

  /// For each entry: its slopes under a positive and a negative weight, whether it is relaxed, and its multiplier.
  Eigen::MatrixXd lines_of(const Choices& choices) const {
    Eigen::MatrixXd lines = Eigen::MatrixXd::Zero(slopes_.size(), knob_count);
    lines.col(lower) = lines.col(upper) = slopes_;
    for (Index i = 0; i < std::ssize(neurons_); ++i) {
      const Index e = neurons_[i].entry;
      const double side = choices.sides[i];
      for (const Knob knob : {lower, upper}) lines(e, knob) = side == 0 ? choices.knobs(i, knob) : side > 0;
      lines(e, is_relaxed) = 1;
      // On a branch, side * x is not negative, so any multiple of it may be taken away.
      lines(e, multiplier) = 2 * side * choices.knobs(i, multiplier);
    }
    return lines;
  }

  void charge(const Eigen::VectorXd& weights, const Eigen::VectorXd& pulled, BackwardState& state) const {
    const Choices& choices = choices_in(state);
    const Costs costs = choices.costs;
    double constant = 0;
    for (Index i = 0; i < std::ssize(neurons_); ++i) {
      const Neuron& n = neurons_[i];
      const double weight = weights[n.entry], a = choices.knobs(i, upper);
      constant += pulled[n.entry] * n.centre - weight * n.new_centre;
      if (choices.sides[i] != 0 || weight == 0) continue;
      state.splits.push_back({this, i, std::abs(weight) * n.gap});
      if (weight > 0) continue;
      if (costs == Costs::at_corners) {
        const Index count = n.line.size();
        state.input.add_at_corners(
            [&](Index k) { return -weight * excess(n, a, k < count ? n.line[k] : -n.line[k - count]).value; });
      } else {
        const double curvature = costs == Costs::squares ? curvature_of(n, choices.knobs(i, bend)) : 0;
        constant += weight * above_parabola(n, a, curvature).value;
        if (curvature > 0) state.input.add_square(std::sqrt(-weight * curvature), n.line);
      }
    }
    state.constant += constant;
    state.notes[this] = {weights};
  }

  /// The bound rises with a neuron's `knob` as `factor (x - level)` does, for its `x` in the worst case.
  struct Goal {
    Knob knob;
    double factor;
    double level = 0;
  };

  struct WorstCase {
    Eigen::MatrixXd lines;  ///< for each entry, the slope and the offset of `dy` in `dx`
    std::vector<Goal> goals;
  };

  WorstCase worst_case(BackwardState& state) const {
    Choices& choices = choices_in(state);
    const Eigen::VectorXd weights = std::exchange(state.notes.at(this), {}).weights;
    WorstCase found{Eigen::MatrixXd::Zero(slopes_.size(), 2), {}};
    found.lines.col(0) = slopes_;
    for (Index i = 0; i < std::ssize(neurons_); ++i) {
      const Neuron& n = neurons_[i];
      const double weight = weights[n.entry], side = choices.sides[i];
      const double a = side != 0 ? side > 0 : choices.knobs(i, weight > 0 ? lower : upper);
      double offset = a * n.centre - n.new_centre;
      Goal goal{upper, -1};
      if (side != 0) {
        goal = {multiplier, -side};
      } else if (weight >= 0) {
        goal = {lower, weight};
      } else if (choices.costs == Costs::at_corners) {
        for (const auto& corner : state.input.worst_corners()) {
          const Excess worst = excess(n, a, corner.sign * n.line[corner.symbol]);
          offset += corner.share * worst.value;
          goal.level += corner.share * worst.x;
        }
      } else if (choices.costs == Costs::squares) {
        const double curvature = curvature_of(n, choices.knobs(i, bend)), y = state.input.worst_size(n.line);
        const Excess worst = above_parabola(n, a, curvature);
        offset += worst.value + curvature * y * y;
        goal.level = worst.x;
        choices.climb(i, bend, std::abs(worst.y) - std::abs(y), state.step_size);
      } else {
        offset += n.gap;
        goal.factor = 0;
      }
      found.lines.row(n.entry) << a, offset;
      found.goals.push_back(goal);
    }
    return found;
  }

  void climb(const std::vector<Goal>& goals, const Eigen::VectorXd& dx, BackwardState& state) const {
    Choices& choices = choices_in(state);
    for (Index i = 0; i < std::ssize(neurons_); ++i) {
      const double x = neurons_[i].centre + dx[neurons_[i].entry];
      choices.climb(i, goals[i].knob, goals[i].factor * (x - goals[i].level), state.step_size);
    }
  }

  /// A bound on `relu(x) - a x`, with the `x` and the `y = A xi` at which it is attained.
  struct Excess {
    double value;
    double x;
    double y;
  };

  /// The excess is the larger of `t x` for `t = 1 - a` and `t = -a`. This is one of those, at the worst `e`.
  static Excess piece(const Neuron& n, double t, double y) {
    const double x = n.centre + y + std::copysign(n.rest, t);
    return {t * x, x, y};
  }

  static Excess larger(const Excess& a, const Excess& b) { return a.value > b.value ? a : b; }
  static Excess excess(const Neuron& n, double a, double y) { return larger(piece(n, 1 - a, y), piece(n, -a, y)); }

  /// The least constant that lifts `curvature y^2` above the excess. With no curvature that is the chord.
  static Excess above_parabola(const Neuron& n, double a, double curvature) {
    const auto peak = [&](double t) {
      const double y = std::copysign(std::abs(t) < 2 * curvature * n.reach ? t / (2 * curvature) : n.reach, t);
      Excess top = piece(n, t, y);
      top.value -= curvature * y * y;
      return top;
    };
    return larger(peak(1 - a), peak(-a));
  }

  static double curvature_of(const Neuron& n, double knob) { return n.reach > 0 ? 2 * knob * knob / n.reach : 0; }

  Choices& choices_in(BackwardState& state) const {
    const auto [found, is_new] = state.choices.try_emplace(this);
    Choices& choices = found->second;
    if (!is_new) return choices;
    if (state.input.origin() == origin_.get() && state.input.admit(std::ssize(neurons_)))
      choices.costs = InputTerms::costs_for(origin_.get());
    choices.sides.setZero(std::ssize(neurons_));
    choices.knobs.resize(std::ssize(neurons_), knob_count);
    choices.moves.setZero(std::ssize(neurons_), knob_count);
    for (Index i = 0; i < std::ssize(neurons_); ++i) {
      choices.knobs(i, lower) = choices.knobs(i, upper) = slopes_[neurons_[i].entry];
      choices.knobs(i, bend) = tuning::first_bend;
      choices.knobs(i, multiplier) = 0;
    }
    return choices;
  }

  Eigen::VectorXd slopes_;
  std::vector<Neuron> neurons_;
  OriginPtr origin_;
};

}  // namespace deept::detail
