#pragma once

#include <algorithm>
#include <vector>

#include <deept/backend/float_type.hpp>
#include <deept/domain/multi_norm_zonotope.hpp>
#include <deept/networks/schedule.hpp>

namespace deept {

/// Weights on a backend, with a function `propagate(network, zonotope, schedule)` in their namespace that returns
/// logits.
template <class N>
concept Network = requires(const N& network, MultiNormZonotope<typename N::BackendType, L2> x) {
  { propagate(network, x, Schedule()) } -> std::same_as<decltype(x)>;
};

/// What rigorous arithmetic needs, and attacks too, since it confirms their witnesses.
template <class N>
concept Float64Network = Network<N> && std::same_as<ScalarOf<typename N::BackendType>, double>;

template <Network N>
using InputOf = Tensor<typename N::BackendType>;

struct Prediction {
  Index label;  ///< the first class with the largest logit
  std::vector<double> logits;
};

namespace detail {

template <class N>
concept RigorousNetwork =
    Float64Network<N> && requires(const N& network, MultiNormZonotope<Rigorous<typename N::BackendType>, L2> x) {
      propagate(network, x, Schedule());
    };

/// The type in which the network's own runtime takes an input: a graph says, and most others take float32.
template <Network N>
FloatType input_type_of(const N& network) {
  if constexpr (requires { FloatType{network.types().input}; }) return network.types().input;
  return FloatType::float32;
}

template <Network N>
using PointOf = MultiNormZonotope<typename N::BackendType, L2>;

template <Zonotope Z>
Prediction prediction_of(const Z& logits) {
  const auto values = logits.centre().values();
  for (const auto value : values)
    require<Error>(std::isfinite(value), "the network overflows on this input: a logit is ", value);
  return {std::max_element(values.begin(), values.end()) - values.begin(), {values.begin(), values.end()}};
}

}  // namespace detail

/// Plain inference: the network's own `propagate`, on a point. Throws `Error` if a logit is not finite.
template <Network N>
Prediction predict(const N& network, const InputOf<N>& input) {
  const StandardArithmetic arithmetic;
  return detail::prediction_of(propagate(network, detail::PointOf<N>::point(input), Schedule()));
}

}  // namespace deept
