#pragma once

#include <optional>
#include <random>

#include <deept/verify/attack.hpp>
#include <deept/verify/substitutions.hpp>

namespace deept {

/// A choice of candidates on which the claim fails, as `is_misclassified` has confirmed.
struct SubstitutionCounterexample {
  Substitutions::Choice choice;
  Prediction prediction;
};

namespace detail {

/// One choice, run through the network.
struct Trial {
  template <Float64Network N>
  Trial(const RepeatedInference<N>& infer, const Substitutions& set, const Substitutions::Choice& choice,
        const Formula& formula)
      : result{choice, infer.predict(set.input<typename N::BackendType>(choice))},
        margin(-lead_over(result.prediction, formula)) {}

  /// The result, if a rigorous pass bears it out.
  template <Float64Network N>
  std::optional<SubstitutionCounterexample> confirmed(const N& network, const Substitutions& set,
                                                      const Claim& claim) const {
    if (!(margin < 0 && is_misclassified(network, set.input<typename N::BackendType>(result.choice), claim)))
      return std::nullopt;
    return result;
  }

  SubstitutionCounterexample result;
  double margin;
};

template <Float64Network N>
Formula formula_on(const RepeatedInference<N>& infer, const Substitutions& set, const Claim& claim) {
  return formula_of(claim, infer.output_shape(set.input<typename N::BackendType>(Substitutions::Choice(set.places()))));
}

}  // namespace detail

/// Looks for a counterexample by swapping one row at a time while the margin falls, from the original and from
/// `options.starts - 1` random choices. Finding none proves nothing.
template <Float64Network N>
std::optional<SubstitutionCounterexample> attack(const N& network, const Substitutions& set, const Claim& claim,
                                                 const AttackOptions& options = {}) {
  const detail::RepeatedInference<N> infer(network, {set.rows(), set.columns()});
  const detail::Formula formula = detail::formula_on(infer, set, claim);
  std::mt19937 random(options.seed);
  for (int start = 0; start < options.starts; ++start) {
    Substitutions::Choice first(set.places());
    for (Index i = 0; i < set.places() && start > 0; ++i) first[i] = random() % set.candidates()[i].rows();
    detail::Trial best(infer, set, first, formula);
    // Ends after a whole round of rows without a gain.
    for (Index i = 0, idle = 0; idle < set.places() && best.margin >= 0; i = (i + 1) % set.places(), ++idle) {
      Substitutions::Choice choice = best.result.choice;
      const Index current = choice[i];
      for (choice[i] = 0; choice[i] < set.candidates()[i].rows(); ++choice[i]) {
        if (choice[i] == current) continue;
        if (detail::Trial trial(infer, set, choice, formula); trial.margin < best.margin) {
          best = std::move(trial);
          idle = 0;
        }
      }
    }
    if (auto found = best.confirmed(network, set, claim)) return found;
  }
  return std::nullopt;
}

/// What `enumerate` found.
struct Enumeration {
  double margin;                                             ///< the least of all
  std::optional<SubstitutionCounterexample> counterexample;  ///< the worst choice, if it is misclassified
};

/// Runs every input of a small set through the network. Check `set.has_at_most` first.
template <Float64Network N>
Enumeration enumerate(const N& network, const Substitutions& set, const Claim& claim) {
  const detail::RepeatedInference<N> infer(network, {set.rows(), set.columns()});
  const detail::Formula formula = detail::formula_on(infer, set, claim);
  Substitutions::Choice choice(set.places());
  std::optional<detail::Trial> worst;
  for (Index i = 0; i < set.places();) {
    if (detail::Trial trial(infer, set, choice, formula); !worst || trial.margin < worst->margin)
      worst = std::move(trial);
    for (i = 0; i < set.places() && ++choice[i] == set.candidates()[i].rows(); ++i) choice[i] = 0;
  }
  return {worst->margin, worst->confirmed(network, set, claim)};
}

}  // namespace deept
