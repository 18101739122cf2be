#pragma once

#include <optional>
#include <random>
#include <vector>

#include <deept/domain/gradient.hpp>
#include <deept/transformers/arithmetic.hpp>
#include <deept/verify/network.hpp>
#include <deept/verify/perturbation.hpp>
#include <deept/verify/search_region.hpp>

namespace deept {

/// An input on which another class has a strictly larger logit than the label.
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

inline bool beats(const Prediction& prediction, Index label) {
  return prediction.logits[prediction.label] > prediction.logits[label];
}

inline void check_label(const char* function, const Prediction& prediction, Index label) {
  require(0 <= label && label < std::ssize(prediction.logits), function, ": label ", label, " is not one of ",
          prediction.logits.size(), " classes");
}

/// Frank-Wolfe descent on the margin. Each iterate is a mean of points of the region, so it needs no projection, and
/// the same loop serves every norm, clipped or not.
template <Float64Network N>
class Attacker {
  using Z = PointOf<N>;

 public:
  Attacker(const N& network, const InputOf<N>& input, const Perturbation& perturbation, Index label,
           const AttackOptions& options)
      : network_(network),
        shape_(input.shape()),
        values_(input.values()),
        moving_(moving_entries(input, perturbation)),
        perturbation_(perturbation),
        label_(label),
        options_(options),
        random_(options.seed) {
    const Prediction original = predict(network, input);
    check_label("attack", original, label);
    rivals_ = ascending_order(std::ssize(original.logits), [&](Index k) { return -original.logits[k]; });
    std::erase(rivals_, label);
    rivals_.resize(std::clamp<Index>(options.rivals, 0, std::ssize(rivals_)));
  }

  Eigen::ArrayXd no_step() const { return Eigen::ArrayXd::Zero(moving_.count); }
  Eigen::ArrayXd step_to(const Counterexample& found) const { return moving(found.input) - moving(values_); }

  std::optional<Counterexample> replay(const Eigen::ArrayXd& step) const {
    Counterexample found{moved(step), 0, {}};
    found.distance = length(perturbation_.norm, step_to(found));
    found.prediction = predict(network_, {shape_, found.input});
    return beats(found.prediction, label_) ? std::optional(found) : std::nullopt;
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
  std::optional<Counterexample> descend(const SearchRegion& region, Eigen::ArrayXd step, Index rival,
                                        int inertia) const {
    for (int k = 0; k <= options_.steps; ++k) {
      const Z x = recorded(Z::point({shape_, moved(step)}));
      const Z logits = propagate(network_, x, Schedule());
      if (beats(prediction_of(logits), label_)) return replay(step);
      std::vector<double> lead(logits.size());
      lead[rival] = 1;
      lead[label_] = -1;
      const std::vector<double> slope = gradient(logits * InputOf<N>(logits.shape(), lead), x).values();
      step += 2.0 / (k + inertia) * (region.farthest(moving(slope)) - step);
    }
    return std::nullopt;
  }

  const N& network_;
  Shape shape_;
  std::vector<double> values_;
  EntryRange moving_;
  Perturbation perturbation_;
  Index label_;
  AttackOptions options_;
  std::mt19937 random_;
  std::vector<Index> rivals_;
};

}  // namespace detail

/// Looks for a counterexample within `radius`. Finding none proves nothing.
template <Float64Network N>
std::optional<Counterexample> attack(const N& network, const InputOf<N>& input, const Perturbation& perturbation,
                                     double radius, Index label, const AttackOptions& options = {}) {
  detail::checked_radius<double>("attack", radius);
  return detail::Attacker<N>(network, input, perturbation, label, options).within(radius);
}

/// The nearest counterexample found: no radius beyond its distance can be certified. The search doubles the radius from
/// `start`, up to a million times, then pulls the counterexample towards the input and attacks just inside it, in turn.
template <Float64Network N>
std::optional<Counterexample> nearest_attack(const N& network, const InputOf<N>& input,
                                             const Perturbation& perturbation, double start, Index label,
                                             const AttackOptions& options = {}) {
  detail::require(start > 0 && std::isfinite(start), "nearest_attack: start must be positive and finite, but is ",
                  start);
  detail::Attacker<N> attacker(network, input, perturbation, label, options);
  std::optional<Counterexample> best = attacker.replay(attacker.no_step());
  for (int doubling = 1; doubling <= 20 && !best; ++doubling) best = attacker.within(std::ldexp(start, doubling));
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
  return best;
}

}  // namespace deept
