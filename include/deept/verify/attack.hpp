#pragma once

#include <optional>

#include <deept/verify/attacks/attacker.hpp>
#include <deept/verify/counterexample.hpp>

namespace deept {

/// Looks for a counterexample within `radius`. Finding none proves nothing.
template <Float64Network N>
std::optional<Counterexample> attack(const N& network, const InputOf<N>& input, const Perturbation& perturbation,
                                     double radius, const Claim& claim, const AttackOptions& options = {}) {
  detail::checked_radius<double>("attack", radius);
  const StandardArithmetic arithmetic;
  detail::Attacker<N> attacker(network, input, perturbation, claim, options);
  return attacker.confirmed(radius, [&] { return attacker.within(radius); });
}

/// The nearest counterexample found: no radius beyond its distance can be certified. The search doubles the radius from
/// `start`, up to a million times, then pulls the counterexample towards the input and attacks just inside it, in turn.
template <Float64Network N>
std::optional<Counterexample> nearest_attack(const N& network, const InputOf<N>& input,
                                             const Perturbation& perturbation, double start, const Claim& claim,
                                             const AttackOptions& options = {}) {
  detail::require(start > 0 && std::isfinite(start), "nearest_attack: start must be positive and finite, but is ",
                  start);
  const StandardArithmetic arithmetic;
  detail::Attacker<N> attacker(network, input, perturbation, claim, options);
  return attacker.confirmed(detail::infinity<double>, [&] { return detail::search_nearest(attacker, start); });
}

}  // namespace deept
