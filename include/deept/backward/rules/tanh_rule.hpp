#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include <deept/domain/history/sweep.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr Index tanh_knots = 65;
inline constexpr double first_tanh_knob = 0.05;  ///< how far in from the worse end the first lines are drawn
inline constexpr double tanh_knob_pace = 0.3;    ///< as a share of the other knobs'
inline constexpr double least_tanh_chord = 1e-4;
inline constexpr int tilt_halvings = 24;
}  // namespace tuning

/// No second derivative of tanh is larger.
inline constexpr double tanh_curvature = 0.77;

/// A row whose entries move almost as one: `x = centres + direction s + r`, where `s = direction . (x - centres)` lies
/// between `low` and `high`, and `|r| <= rest`.
struct PrincipalRow {
  Eigen::VectorXd centres;
  Eigen::VectorXd direction;
  Eigen::VectorXd rest;
  double low;
  double high;
};

/// tanh on such a row, in a backward pass (docs/tight.md, lemma 19). Each entry gets the slope that it has where the
/// bound is lowest. What those lines miss elsewhere is a function of `s`, and one more line in `s` lies below that.
class TanhRule final : public Rule {
 public:
  TanhRule(PrincipalRow row, Eigen::VectorXd new_centres)
      : row_(std::move(row)),
        new_centres_(std::move(new_centres)),
        at_lower_(tuning::tanh_knots, row_.centres.size()),
        at_upper_(at_lower_.rows(), at_lower_.cols()) {
    for (Index e = 0; e < at_lower_.cols(); ++e) {
      for (Index k = 0; k < tuning::tanh_knots; ++k) {
        at_lower_(k, e) = std::tanh(middle(e, knot(k)) - row_.rest[e]);
        at_upper_(k, e) = std::tanh(middle(e, knot(k)) + row_.rest[e]);
      }
    }
  }

  /// Whether the row moves mostly along its direction, and not so far that the knots would miss its bends.
  static bool suits(const PrincipalRow& row) {
    const Eigen::VectorXd reaches = (row.high - row.low) * row.direction.cwiseAbs();
    return reaches.sum() > row.rest.sum() && (reaches.array() < tuning::tanh_knots).all() && row.centres.allFinite();
  }

  /// Its line depends on all the weights, so it cannot wait for the end of the sweep. A network has one such step.
  template <Backend B>
  Buffer<B> pull(const Buffer<B>& weights, Sweep<B>& sweep) const {
    return sweep.through_host(weights,
                              [&](const Eigen::VectorXd& own, BackwardState& state) { return pull(own, state); });
  }

  template <Backend B>
  Buffer<B> push(const Buffer<B>& dx, Sweep<B>& sweep) const {
    return sweep.through_host(dx, [&](const Eigen::VectorXd& own, BackwardState& state) { return push(own, state); });
  }

 private:
  Eigen::VectorXd pull(const Eigen::VectorXd& weights, BackwardState& state) const {
    const double focus = std::lerp(row_.low, row_.high, choices_in(state, weights).knobs(0, 0));
    const double gap = knot(1) - knot(0), farthest = std::max(std::abs(row_.low), std::abs(row_.high));
    Eigen::VectorXd pulled(weights.size()), misses = Eigen::VectorXd::Zero(tuning::tanh_knots);
    double constant = 0, steepest = 0, sizes = 0, along = farthest;
    for (Index e = 0; e < weights.size(); ++e) {
      const double slope = slope_at(e, focus), w = std::abs(row_.direction[e]), reach = w * farthest + row_.rest[e];
      pulled[e] = weights[e] * slope;
      add_misses(misses, e, weights[e], slope);
      constant += pulled[e] * row_.centres[e] - weights[e] * new_centres_[e] -
                  std::abs(weights[e]) * tanh_curvature * (w * gap) * (w * gap) / 8;
      steepest += std::abs(weights[e]) * w;
      sizes += std::abs(weights[e]) * (1 + std::abs(new_centres_[e]) + std::abs(row_.centres[e]) + reach);
      along += w * reach;
    }
    const double tilt = tilt_at(focus, misses, steepest);
    const Index lowest = lowest_knot(misses, tilt);
    state.constant += constant + misses[lowest] - tilt * knot(lowest) + 0 * misses.sum() -
                      rule_error * (sizes + std::abs(tilt) * along);
    return pulled + tilt * row_.direction;
  }

  Eigen::VectorXd push(const Eigen::VectorXd& dx, BackwardState& state) const {
    Choices& choices = state.choices.at(this);
    const double focus = std::lerp(row_.low, row_.high, choices.knobs(0, 0));
    choices.climb(0, 0, row_.direction.dot(dx) - focus, tuning::tanh_knob_pace * state.step_size);
    return (row_.centres + dx).array().tanh().matrix() - new_centres_;
  }

  double knot(Index k) const {
    return row_.low + (row_.high - row_.low) * static_cast<double>(k) / (tuning::tanh_knots - 1);
  }
  double middle(Index e, double s) const { return row_.centres[e] + row_.direction[e] * s; }

  /// That of the chord across what entry `e` can be at `s`.
  double slope_at(Index e, double s) const {
    const double reach = std::max(row_.rest[e], tuning::least_tanh_chord);
    return std::clamp((std::tanh(middle(e, s) + reach) - std::tanh(middle(e, s) - reach)) / (2 * reach), 0.0, 1.0);
  }

  /// Adds, at each knot, the least that `weight (tanh x - slope x)` can be. It has one dip, where tanh has that slope.
  void add_misses(Eigen::VectorXd& misses, Index e, double weight, double slope) const {
    const double dip = -std::copysign(std::acosh(1 / std::sqrt(slope)), weight), at_dip = std::tanh(dip);
    for (Index k = 0; k < tuning::tanh_knots; ++k) {
      const double centre = middle(e, knot(k)), lower = centre - row_.rest[e], upper = centre + row_.rest[e];
      const double at_ends =
          std::min(weight * (at_lower_(k, e) - slope * lower), weight * (at_upper_(k, e) - slope * upper));
      misses[k] += lower < dip && dip < upper ? std::min(at_ends, weight * (at_dip - slope * dip)) : at_ends;
    }
  }

  Index lowest_knot(const Eigen::VectorXd& misses, double tilt) const {
    Index lowest = 0;
    (misses - tilt * Eigen::VectorXd::LinSpaced(tuning::tanh_knots, row_.low, row_.high)).minCoeff(&lowest);
    return lowest;
  }

  /// The slope of the line below `misses` that is highest at `focus`. Any is sound.
  double tilt_at(double focus, const Eigen::VectorXd& misses, double steepest) const {
    const double inside = std::clamp(focus, knot(0) / 2 + knot(1) / 2,
                                     knot(tuning::tanh_knots - 2) / 2 + knot(tuning::tanh_knots - 1) / 2);
    double tilt = 0;
    for (int halving = 1; halving <= tuning::tilt_halvings; ++halving)
      tilt += std::ldexp(knot(lowest_knot(misses, tilt)) < inside ? steepest : -steepest, -halving);
    return tilt;
  }

  /// Its one knob is the `s` at which its lines are drawn.
  Choices& choices_in(BackwardState& state, const Eigen::VectorXd& weights) const {
    const auto [found, is_new] = state.choices.try_emplace(this);
    Choices& choices = found->second;
    if (!is_new) return choices;
    const bool rises = weights.dot((at_lower_.row(tuning::tanh_knots - 1) - at_lower_.row(0)).transpose()) > 0;
    choices.knobs.setConstant(1, 1, rises ? tuning::first_tanh_knob : 1 - tuning::first_tanh_knob);
    choices.moves.setZero(1, 1);
    return choices;
  }

  PrincipalRow row_;
  Eigen::VectorXd new_centres_;
  Eigen::MatrixXd at_lower_, at_upper_;  // tanh at the ends of each entry's range, for each knot
};

}  // namespace deept::detail
