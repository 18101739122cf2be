#pragma once

#include <algorithm>
#include <cmath>

#include <deept/verify/margin.hpp>
#include <deept/verify/network.hpp>

// Plain inference rounds, so it only suggests that an input is a counterexample. A rigorous pass over it settles that.

namespace deept {
namespace detail {

inline void check_label(const char* function, const Prediction& prediction, Index label) {
  require(0 <= label && label < std::ssize(prediction.logits), function, ": label ", label, " is not one of ",
          prediction.logits.size(), " classes");
}

/// By how much the predicted class is ahead of `label`.
inline double lead_over(const Prediction& prediction, Index label) {
  return prediction.logits[prediction.label] - prediction.logits[label];
}

/// A lower bound on how far the best other class is ahead of `label` at `input`, or -infinity if memory is short.
/// For a network that takes no rigorous zonotopes, float64 has the last word.
template <Float64Network N>
double proved_lead(const N& network, const InputOf<N>& input, Index label) {
  const StandardArithmetic arithmetic;
  if constexpr (RigorousNetwork<N>) {
    using Z = MultiNormZonotope<Rigorous<typename N::BackendType>, L2>;
    try {
      const Z logits = propagate_traced(network, Z::point(input), Schedule(Options{.max_symbols = 0}));
      return lower_ends(scale(form_of(margins(logits, label)), -1.0)).maxCoeff();
    } catch (const MemoryError&) {
      return -infinity<double>;
    }
  } else {
    return lead_over(predict(network, input), label);
  }
}

}  // namespace detail

/// Whether a rigorous pass shows that another class has a strictly larger logit than `label` at `input`. A tie, or a
/// lead that rounding could explain, is not enough. Throws unless `label` is a class.
template <Float64Network N>
bool is_misclassified(const N& network, const InputOf<N>& input, Index label) {
  return detail::proved_lead(network, input, label) > 0;
}

}  // namespace deept
