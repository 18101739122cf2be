#pragma once

#include <optional>
#include <vector>

#include <deept/verify/attacks/ball_region.hpp>
#include <deept/verify/counterexample.hpp>
#include <deept/verify/misclassified.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr double clear_lead =
    0x1p-14;  ///< as a share of the largest logit. Float32 inference seldom loses as much
inline constexpr double lead_over_rounding = 1.25;  ///< what to aim for, once rounding has explained a lead
inline constexpr double pace_from_hint = 0.25;
inline constexpr int most_doublings = 20;                      ///< of the radius, in search of a first counterexample
inline constexpr int line_halvings = 12;                       ///< along the line from the input to a counterexample
inline constexpr double first_gain = 0.04, last_gain = 0.004;  ///< how far inside the nearest one to attack
}  // namespace tuning

/// Leaves room for the rounding of a counterexample's distance.
inline constexpr double surely_inside = 1 - 1e-12;

/// Looks for inputs near one on which a claim fails, and confirms them.
template <Float64Network N>
class Attacker {
  using Point = PointOf<N>;
  using Gradients = GradientAttack<typename N::BackendType>;

 public:
  Attacker(const N& network, const InputOf<N>& input, const Perturbation& perturbation, const Claim& claim,
           const AttackOptions& options)
      : network_(network),
        infer_(network, input.shape()),
        shape_(input.shape()),
        values_(to_vector(buffer_of(input))),
        moving_(input, perturbation),
        perturbation_(perturbation),
        claim_(claim),
        formula_(formula_of(claim, infer_.output_shape(input))),
        effort_{options.rivals, options.starts, options.steps},
        gradients_([this](Point x) { return infer_.flat(std::move(x)); },
                   [this](const auto& x, const auto& logits) { return wins_at(x, logits); }, options.seed) {
    const Prediction original = infer_.predict(input);
    for (const double logit : original.logits)
      wanted_lead_ = std::max(wanted_lead_, tuning::clear_lead * std::abs(logit));
    for (const Formula& condition : conditions_for(formula_, outputs_in(original)))
      losses_.push_back(way_to_fail(condition, outputs_in(original)));
  }
  Attacker(const Attacker&) = delete;
  Attacker& operator=(const Attacker&) = delete;

  Eigen::ArrayXd no_step() const { return Eigen::ArrayXd::Zero(moving_.size()); }
  Eigen::ArrayXd step_to(const Counterexample& found) const {
    return moving_.step(values_, Eigen::VectorXd::Map(found.input.data(), values_.size()));
  }

  /// What plain inference makes of a step, if the claim fails there by the wanted lead. It is not confirmed yet.
  std::optional<Counterexample> replay(const Eigen::ArrayXd& step) { return replay_at(ball(0).moved_by(step)); }

  /// What `search()` finds, once it is confirmed, and is at most `radius` away. If rounding could explain its lead, the
  /// search runs again for a larger one. A narrow win counts only where there is no clear one. Under a `TimeLimit`, a
  /// search leaves time to confirm.
  template <class Search>
  std::optional<Counterexample> confirmed(double radius, Search search) {
    constexpr int most_searches = 3;
    constexpr double share_for_searching = 0.6;
    try {
      for (int round = 0; round < most_searches; ++round) {
        std::optional<Counterexample> found;
        try {
          const TimeLimit limit(share_for_searching * TimeLimit::seconds_left());
          found = search();
        } catch (const Interrupted&) {
          found = std::nullopt;
        }
        if (!found) break;
        const double before = wanted_lead_;
        if (auto proved = confirm(*found, radius)) return proved;
        if (!(before < wanted_lead_ && is_finite(wanted_lead_))) break;
      }
      return narrow_win_ ? confirm(*narrow_win_, radius) : std::nullopt;
    } catch (const Interrupted&) {
      return std::nullopt;
    }
  }

  /// Tries `hint` first, for the way in which it fails.
  std::optional<Counterexample> within(double radius, const std::optional<Counterexample>& hint = std::nullopt) {
    const BallRegion region = ball(radius);
    win_.reset();
    if (hint) {
      const Eigen::VectorXd from = region.moved_by(step_to(*hint) * std::min(1.0, region.radius() / hint->distance));
      const Eigen::VectorXd outputs = outputs_in(hint->prediction);
      const auto shortfall = [&](const Clause& loss) { return branching::shortfall(loss, from, outputs); };
      gradients_.descend(region, *std::ranges::min_element(losses_, {}, shortfall),
                         {from, effort_.steps, tuning::pace_from_hint});
    }
    std::vector<const Clause*> to_rivals;
    for (const Clause& loss : losses_) to_rivals.push_back(&loss);
    if (!win_)
      gradients_.search(region, to_rivals, effort_, [&](const Clause&, const auto&) { return win_.has_value(); });
    return win_ && win_->distance <= radius ? win_ : std::nullopt;
  }

 private:
  BallRegion ball(double radius) const { return {values_, moving_, perturbation_, radius}; }

  bool wins_at(const Eigen::VectorXd& x, const Eigen::VectorXd& logits) {
    if (logits.allFinite() && formula_.margin_at(logits) < 0) win_ = replay_at(x);
    return win_.has_value();
  }

  std::optional<Counterexample> replay_at(const Eigen::VectorXd& x) {
    Counterexample found = at({x.begin(), x.end()});
    const double lead = lead_over(found.prediction, formula_);
    if (lead > wanted_lead_) return found;
    if (lead > (narrow_win_ ? lead_over(narrow_win_->prediction, formula_) : 0)) narrow_win_ = std::move(found);
    return std::nullopt;
  }

  Counterexample at(std::vector<double> input) const {
    Counterexample found{std::move(input), 0, {}};
    found.distance = moving_.distance(perturbation_.norm, step_to(found));
    found.prediction = infer_.predict({shape_, found.input});
    return found;
  }

  /// `found` with its moving entries rounded to the network's input type: to the nearest number, or towards the input.
  Counterexample in_input_type(const Counterexample& found, bool inwards) const {
    const FloatFormat format(input_type_of(network_));
    std::vector<double> input = found.input;
    for (const Index e : moving_.entries()) {
      double typed = format.nearest(input[e]);
      if (inwards && input[e] != values_[e])
        typed = input[e] > values_[e] ? format.below(input[e]) : format.above(input[e]);
      if (is_finite(typed)) input[e] = typed;
    }
    return at(std::move(input));
  }

  /// Prefers a neighbour in the input type that keeps half of the lead. A failure raises the wanted lead.
  std::optional<Counterexample> confirm(const Counterexample& found, double radius) {
    const double lead = lead_over(found.prediction, formula_);
    for (const Counterexample& each : {in_input_type(found, false), in_input_type(found, true), found}) {
      const double its_lead = lead_over(each.prediction, formula_);
      if (its_lead < lead / 2 || each.distance > radius * surely_inside) continue;
      const double proved = proved_lead(network_, {shape_, each.input}, claim_);
      if (proved > 0) return each;
      wanted_lead_ = std::max(wanted_lead_, tuning::lead_over_rounding * (its_lead - proved));
      break;
    }
    return std::nullopt;
  }

  const N& network_;
  RepeatedInference<N> infer_;
  Shape shape_;
  Eigen::VectorXd values_;
  MovingEntries moving_;
  Perturbation perturbation_;
  Claim claim_;
  Formula formula_;
  AttackEffort effort_;
  Gradients gradients_;
  std::vector<Clause> losses_;         // ways for the claim to fail
  std::optional<Counterexample> win_;  // of the descent in hand
  double wanted_lead_ = 0;
  std::optional<Counterexample> narrow_win_;  // the best of those that fell short of the wanted lead
};

/// The search of `nearest_attack`. If it is interrupted, it returns the nearest so far.
template <Float64Network N>
std::optional<Counterexample> search_nearest(Attacker<N>& attacker, double start) {
  std::optional<Counterexample> best = attacker.replay(attacker.no_step());
  for (int doubling = 1; doubling <= tuning::most_doublings && !best; ++doubling)
    best = attacker.within(std::ldexp(start, doubling));
  try {
    for (double gain = tuning::first_gain; best && best->distance > 0 && gain > tuning::last_gain;) {
      const Eigen::ArrayXd step = attacker.step_to(*best);
      double share = 0.5;
      for (int halving = 2; halving <= tuning::line_halvings; ++halving) {
        const auto nearer = attacker.replay(share * step);
        if (nearer) best = nearer;
        share += std::ldexp(nearer ? -1 : 1, -halving);
      }
      if (const auto inside = attacker.within(best->distance * (1 - gain), best)) {
        best = inside;
      } else {
        gain /= 4;
      }
    }
  } catch (const Interrupted&) {
    return best;
  }
  return best;
}

}  // namespace deept::detail
