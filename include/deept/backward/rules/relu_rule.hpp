#pragma once

#include <Eigen/Core>
#include <vector>

#include <deept/domain/history/backward_state.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr double first_bend = 0.4;
}  // namespace tuning

/// ReLU in a backward pass (docs/tight.md, lemma 15). A neuron that can take both signs is `x = c + A xi + e`, with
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

  Eigen::VectorXd pull(const Eigen::VectorXd& weights, BackwardState& state) const override {
    const Choices& choices = choices_in(state);
    const Costs costs = choices.costs;
    Eigen::VectorXd pulled = weights.cwiseProduct(slopes_);
    const double scale = multiplier_scale(weights);
    double constant = 0;
    for (Index i = 0; i < std::ssize(neurons_); ++i) {
      const Neuron& n = neurons_[i];
      const double weight = weights[n.entry], side = choices.sides[i], a = choices.knobs(i, weight > 0 ? lower : upper);
      // On a branch, side * x is not negative, so any multiple of it may be taken away.
      pulled[n.entry] = side == 0 ? weight * a : (side > 0 ? weight : 0) - side * scale * choices.knobs(i, multiplier);
      constant += pulled[n.entry] * n.centre - weight * n.new_centre;
      if (side != 0 || weight == 0) continue;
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
    return pulled;
  }

  Eigen::VectorXd push(const Eigen::VectorXd& dx, const Eigen::VectorXd& weights, BackwardState& state) const override {
    Choices& choices = choices_in(state);
    const Costs costs = choices.costs;
    Eigen::VectorXd dy = dx.cwiseProduct(slopes_);
    for (Index i = 0; i < std::ssize(neurons_); ++i) {
      const Neuron& n = neurons_[i];
      const double weight = weights[n.entry], side = choices.sides[i], x = n.centre + dx[n.entry];
      const auto climb = [&](Knob knob, double slope) { choices.climb(i, knob, slope, state.step_size); };
      const double a = side != 0 ? side > 0 : choices.knobs(i, weight > 0 ? lower : upper);
      dy[n.entry] = a * x - n.new_centre;
      if (side != 0) {
        climb(multiplier, -side * x);
      } else if (weight >= 0) {
        climb(lower, weight * x);
      } else if (costs == Costs::at_corners) {
        double tight_at = 0;
        for (const auto& corner : state.input.worst_corners()) {
          const Excess worst = excess(n, a, corner.sign * n.line[corner.symbol]);
          dy[n.entry] += corner.share * worst.value;
          tight_at += corner.share * worst.x;
        }
        climb(upper, tight_at - x);
      } else if (costs == Costs::squares) {
        const double curvature = curvature_of(n, choices.knobs(i, bend)), y = state.input.worst_size(n.line);
        const Excess worst = above_parabola(n, a, curvature);
        dy[n.entry] += worst.value + curvature * y * y;
        climb(upper, worst.x - x);
        climb(bend, std::abs(worst.y) - std::abs(y));
      } else {
        dy[n.entry] += n.gap;
      }
    }
    return dy;
  }

 private:
  using Costs = InputTerms::Costs;
  enum Knob : Index { lower, upper, bend, multiplier };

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

  double multiplier_scale(const Eigen::VectorXd& weights) const {
    double largest = 0;
    for (const Neuron& n : neurons_) largest = std::max(largest, std::abs(weights[n.entry]));
    return 2 * largest;
  }

  Choices& choices_in(BackwardState& state) const {
    const auto [found, is_new] = state.choices.try_emplace(this);
    Choices& choices = found->second;
    if (!is_new) return choices;
    if (state.input.origin() == origin_.get() && state.input.admit(std::ssize(neurons_)))
      choices.costs = InputTerms::costs_for(origin_.get());
    choices.sides.setZero(std::ssize(neurons_));
    choices.knobs.resize(std::ssize(neurons_), 4);
    choices.moves.setZero(std::ssize(neurons_), 4);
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
