#pragma once

#include <optional>
#include <random>
#include <vector>

#include <deept/backward/gradient.hpp>
#include <deept/transformers/arithmetic.hpp>
#include <deept/verify/attacks/search_region.hpp>
#include <deept/verify/misclassified.hpp>
#include <deept/verify/perturbation.hpp>

namespace deept {

/// An input on which another class has a strictly larger logit than the label, as `is_misclassified` has confirmed.
/// Where it can be, it is exact in the network's input type, and wins by enough to survive float32 inference.
struct Counterexample {
  std::vector<double> input;  ///< all of it, in row-major order
  double distance;            ///< from the original, in the perturbation's norm
  Prediction prediction;      ///< what the network gave on exactly this input
};

struct AttackOptions {
  int steps = 30;  ///< gradient steps from each start
  int starts = 3;  ///< for each rival class; the first is the input itself, and the others are random
  int rivals = 9;  ///< how many classes to aim for, from the runner-up down
  unsigned seed = 0;
};

namespace detail {

/// The lead that an attack aims for, as a share of the largest logit. Float32 inference seldom loses as much.
inline constexpr double clear_lead = 0x1p-14;

/// Frank-Wolfe descent on the margin. Each iterate is a mean of points of the region, so it needs no projection, and
/// the same loop serves every norm, clipped or not.
template <Float64Network N>
class Attacker {
  using Z = PointOf<N>;

 public:
  Attacker(const N& network, const InputOf<N>& input, const Perturbation& perturbation, Index label,
           const AttackOptions& options)
      : network_(network),
        infer_(network, input.shape()),
        shape_(input.shape()),
        values_(input.values()),
        moving_(moving_entries(input, perturbation)),
        perturbation_(perturbation),
        label_(label),
        options_(options),
        random_(options.seed) {
    const Prediction original = infer_.predict(input);
    check_label("attack", original, label);
    for (const double logit : original.logits) wanted_lead_ = std::max(wanted_lead_, clear_lead * std::abs(logit));
    rivals_ = ascending_order(std::ssize(original.logits), [&](Index k) { return -original.logits[k]; });
    std::erase(rivals_, label);
    rivals_.resize(std::clamp<Index>(options.rivals, 0, std::ssize(rivals_)));
  }

  Eigen::ArrayXd no_step() const { return Eigen::ArrayXd::Zero(moving_.count); }
  Eigen::ArrayXd step_to(const Counterexample& found) const { return moving(found.input) - moving(values_); }

  /// What plain inference makes of a step, if the label loses there by the wanted lead. It is not confirmed yet.
  std::optional<Counterexample> replay(const Eigen::ArrayXd& step) {
    Counterexample found = at(moved(step));
    const double lead = lead_over(found.prediction, label_);
    if (lead > wanted_lead_) return found;
    if (lead > (narrow_win_ ? lead_over(narrow_win_->prediction, label_) : 0)) narrow_win_ = std::move(found);
    return std::nullopt;
  }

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

  /// Tries `hint` first, for the class that it was found for.
  std::optional<Counterexample> within(double radius, const std::optional<Counterexample>& hint = std::nullopt) {
    const double far = perturbation_.clip ? 0 : infinity<double>;
    const SearchRegion region{perturbation_.norm, radius * (1 - 1e-9), -moving(values_) - far,
                              1 - moving(values_) + far};
    std::optional<Counterexample> found;
    if (hint)
      found =
          descend(region, step_to(*hint) * std::min(1.0, region.radius / hint->distance), hint->prediction.label, 8);
    for (int start = 0; start < options_.starts; ++start) {
      for (auto rival = rivals_.begin(); rival != rivals_.end() && !found; ++rival) {
        Eigen::ArrayXd noise = no_step();
        for (double& value : noise) value = start > 0 ? std::normal_distribution<>()(random_) : 0;
        found = descend(region, region.farthest(noise), *rival, start > 0 ? 3 : 2);
      }
    }
    return found && found->distance <= radius ? found : std::nullopt;
  }

 private:
  Counterexample at(std::vector<double> input) const {
    Counterexample found{std::move(input), 0, {}};
    found.distance = length(perturbation_.norm, step_to(found));
    found.prediction = infer_.predict({shape_, found.input});
    return found;
  }

  /// `found` with its moving entries rounded to the network's input type: to the nearest number, or towards the input.
  Counterexample in_input_type(const Counterexample& found, bool inwards) const {
    const FloatFormat format(input_type_of(network_));
    std::vector<double> input = found.input;
    for (Index e = moving_.first; e < moving_.first + moving_.count; ++e) {
      double typed = format.nearest(input[e]);
      if (inwards && input[e] != values_[e])
        typed = input[e] > values_[e] ? format.below(input[e]) : format.above(input[e]);
      if (is_finite(typed)) input[e] = typed;
    }
    return at(std::move(input));
  }

  /// Prefers a neighbour in the input type that keeps half of the lead. A failure raises the wanted lead.
  std::optional<Counterexample> confirm(const Counterexample& found, double radius) {
    const double lead = lead_over(found.prediction, label_);
    for (const Counterexample& each : {in_input_type(found, false), in_input_type(found, true), found}) {
      const double its_lead = lead_over(each.prediction, label_);
      if (its_lead < lead / 2 || each.distance > radius * (1 - 1e-12)) continue;
      const double proved = proved_lead(network_, {shape_, each.input}, label_);
      if (proved > 0) return each;
      wanted_lead_ = std::max(wanted_lead_, 1.25 * (its_lead - proved));
      break;
    }
    return std::nullopt;
  }

  Eigen::Map<const Eigen::ArrayXd> moving(const std::vector<double>& all) const {
    return {all.data() + moving_.first, moving_.count};
  }

  std::vector<double> moved(const Eigen::ArrayXd& step) const {
    std::vector<double> all = values_;
    Eigen::Map<Eigen::ArrayXd> part(all.data() + moving_.first, moving_.count);
    part += step;
    if (perturbation_.clip) part = part.max(0).min(1);  // against rounding
    return all;
  }

  /// The first step goes `2 / inertia` of the way to the best corner.
  std::optional<Counterexample> descend(const SearchRegion& region, Eigen::ArrayXd step, Index rival, int inertia) {
    for (int k = 0; k <= options_.steps; ++k) {
      const Z x = recorded(Z::point({shape_, moved(step)}));
      const Z logits = infer_(x);
      if (lead_over(prediction_of(logits), label_) > 0) {
        if (auto found = replay(step)) return found;
      }
      std::vector<double> lead(logits.size());
      lead[rival] = 1;
      lead[label_] = -1;
      const std::vector<double> slope = gradient(logits * InputOf<N>(logits.shape(), lead), x).values();
      step += 2.0 / (k + inertia) * (region.farthest(moving(slope)) - step);
    }
    return std::nullopt;
  }

  const N& network_;
  RepeatedInference<N> infer_;
  Shape shape_;
  std::vector<double> values_;
  EntryRange moving_;
  Perturbation perturbation_;
  Index label_;
  AttackOptions options_;
  std::mt19937 random_;
  std::vector<Index> rivals_;
  double wanted_lead_ = 0;
  std::optional<Counterexample> narrow_win_;  // the best of those that fell short of the wanted lead
};

/// The search of `nearest_attack`. If it is interrupted, it returns the nearest so far.
template <Float64Network N>
std::optional<Counterexample> search_nearest(Attacker<N>& attacker, double start) {
  std::optional<Counterexample> best = attacker.replay(attacker.no_step());
  for (int doubling = 1; doubling <= 20 && !best; ++doubling) best = attacker.within(std::ldexp(start, doubling));
  try {
    for (double gain = 0.04; best && best->distance > 0 && gain > 0.004;) {
      const Eigen::ArrayXd step = attacker.step_to(*best);
      double share = 0.5;
      for (int halving = 2; halving <= 12; ++halving) {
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

}  // namespace detail

/// Looks for a counterexample within `radius`. Finding none proves nothing.
template <Float64Network N>
std::optional<Counterexample> attack(const N& network, const InputOf<N>& input, const Perturbation& perturbation,
                                     double radius, Index label, const AttackOptions& options = {}) {
  detail::checked_radius<double>("attack", radius);
  const StandardArithmetic arithmetic;
  detail::Attacker<N> attacker(network, input, perturbation, label, options);
  return attacker.confirmed(radius, [&] { return attacker.within(radius); });
}

/// The nearest counterexample found: no radius beyond its distance can be certified. The search doubles the radius from
/// `start`, up to a million times, then pulls the counterexample towards the input and attacks just inside it, in turn.
template <Float64Network N>
std::optional<Counterexample> nearest_attack(const N& network, const InputOf<N>& input,
                                             const Perturbation& perturbation, double start, Index label,
                                             const AttackOptions& options = {}) {
  detail::require(start > 0 && std::isfinite(start), "nearest_attack: start must be positive and finite, but is ",
                  start);
  const StandardArithmetic arithmetic;
  detail::Attacker<N> attacker(network, input, perturbation, label, options);
  return attacker.confirmed(detail::infinity<double>, [&] { return detail::search_nearest(attacker, start); });
}

}  // namespace deept
