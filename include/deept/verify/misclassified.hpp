#pragma once

#include <algorithm>
#include <cmath>

#include <deept/verify/margin.hpp>
#include <deept/verify/network.hpp>

// Plain inference rounds, so it only suggests that an input is a counterexample. A rigorous pass over it settles that.

namespace deept {
namespace detail {

/// The outputs at `input`, with room for their rounding. For a network that takes no rigorous zonotopes, its own
/// arithmetic has the last word.
template <Network N, Backend B = typename N::BackendType>
Ranged<B> proved_outputs(const N& network, const InputOf<N>& input) {
  const StandardArithmetic arithmetic;
  if constexpr (RigorousNetwork<N>) {
    using Z = MultiNormZonotope<Rigorous<B>, L2>;
    return ranged(propagate_traced(network, Z::point(input), Schedule(Options{.max_symbols = 0})));
  } else {
    return ranged(propagate_traced(network, PointOf<N>::point(input), Schedule()));
  }
}

/// A lower bound on how far `claim` is from holding at `input`, or -infinity if memory is short.
template <Float64Network N>
double proved_lead(const N& network, const InputOf<N>& input, const Claim& claim) {
  const StandardArithmetic arithmetic;
  try {
    const auto outputs = proved_outputs(network, input);
    return least_violation(formula_of(claim, outputs.form.shape), outputs);
  } catch (const MemoryError&) {
    return -infinity<double>;
  }
}

inline Eigen::VectorXd outputs_in(const Prediction& prediction) {
  return Eigen::VectorXd::Map(prediction.logits.data(), std::ssize(prediction.logits));
}

/// How far `formula` is from holding, in plain arithmetic.
inline double lead_over(const Prediction& prediction, const Formula& formula) {
  return -formula.margin_at(outputs_in(prediction));
}

}  // namespace detail

/// Whether a rigorous pass shows that `claim` fails at `input`: for a label, that another class has a strictly larger
/// logit. A tie, or a lead that rounding could explain, is not enough. Throws unless the claim fits the outputs.
template <Float64Network N>
bool is_misclassified(const N& network, const InputOf<N>& input, const Claim& claim) {
  return detail::proved_lead(network, input, claim) > 0;
}

}  // namespace deept
