#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <deept/backend/float_type.hpp>
#include <deept/domain/multi_norm_zonotope.hpp>
#include <deept/graph/trace.hpp>
#include <deept/networks/any_network.hpp>
#include <deept/transformers/reshape.hpp>

namespace deept {

/// Weights on a backend, with a function `propagate(network, zonotope, schedule)` in their namespace that returns
/// logits. That is checked where it is called, which gives a shorter message than a constraint would.
template <class N>
concept Network = Backend<typename N::BackendType> && !Zonotope<N>;

/// What rigorous arithmetic needs, and attacks too, since it confirms their witnesses.
template <class N>
concept Float64Network = Network<N> && std::same_as<ScalarOf<typename N::BackendType>, double>;

/// The type of an input of `N`.
template <Network N>
using InputOf = Tensor<typename N::BackendType>;

/// What a network gives on one input.
struct Prediction {
  Index label;  ///< the first class with the largest logit; among several rows, its row-major index
  std::vector<double> logits;
};

namespace detail {

template <class N>
concept RigorousNetwork =
    Float64Network<N> && requires(const N& network, MultiNormZonotope<Rigorous<typename N::BackendType>, L2> x) {
      propagate(network, x, Schedule());
    };

/// `propagate`, with the passes.
template <Network N, Zonotope Z>
Z propagate_traced(const N& network, Z x, const Schedule& schedule) {
  if constexpr (std::same_as<N, Graph<BackendOf<Z>>>) {
    return propagate(network, std::move(x), schedule);
  } else {
    return run_traced([&](Z z) { return steps_of(network, std::move(z), schedule); }, std::move(x), schedule);
  }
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

/// Plain inference on many inputs of one shape. It traces the network once, so that no row is computed in vain. It
/// refers to the network.
template <Network N>
class RepeatedInference {
 public:
  using Point = PointOf<N>;

  RepeatedInference(const N& network, const Shape& shape)
      : network_(network),
        shape_(shape),
        graph_(trace<Point>([&](Point x) { return eagerly(std::move(x)); }, shape, {})) {}

  Point operator()(Point x) const {
    return graph_ ? Point(run_graph(*graph_, form_of(std::move(x)), {})) : eagerly(std::move(x));
  }

  /// From a flat input to a flat output.
  Point flat(Point x) const {
    Point y = (*this)(reshape(std::move(x), shape_));
    const Index size = y.size();
    return reshape(std::move(y), {size});
  }

  Shape output_shape(const InputOf<N>& input) const {
    return graph_ ? graph_->output_shape() : eagerly(Point::point(input)).shape();
  }

  Prediction predict(const InputOf<N>& input) const {
    const StandardArithmetic arithmetic;
    return prediction_of((*this)(Point::point(input)));
  }

 private:
  Point eagerly(Point x) const { return steps_of(network_, std::move(x), Schedule()); }

  const N& network_;
  Shape shape_;
  std::optional<Graph<typename N::BackendType>> graph_;
};

}  // namespace detail

/// Plain inference: the network's own `propagate`, on a point. Throws `Error` if a logit is not finite.
template <Network N>
Prediction predict(const N& network, const InputOf<N>& input) {
  const StandardArithmetic arithmetic;
  return detail::prediction_of(detail::steps_of(network, detail::PointOf<N>::point(input), Schedule()));
}

}  // namespace deept
