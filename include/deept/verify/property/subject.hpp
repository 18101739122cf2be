#pragma once

#include <functional>
#include <utility>

#include <deept/graph/running/intervals.hpp>
#include <deept/transformers/reshape.hpp>
#include <deept/verify/attacks/gradient_attack.hpp>
#include <deept/verify/certify.hpp>
#include <deept/verify/property/input_set.hpp>

namespace deept::detail::branching {

/// The network that a property is about, from a flat input to a flat output. Hiding it lets all that follows be
/// compiled once for a backend.
template <Backend B>
struct Subject {
  using Point = MultiNormZonotope<B, L2>;
  using Region = MultiNormZonotope<Rigorous<B>, L2>;

  /// Refers to `network`.
  template <Float64Network N>
  Subject(const N& network, const Shape& input) : input_type(input_type_of(network)) {
    const auto pass = [&network, input]<Zonotope Z>(Z x, const Schedule& schedule) {
      Z y = steps_of(network, reshape(std::move(x), input), schedule);
      const Index size = y.size();
      return reshape(std::move(y), {size});
    };
    on_point = pass;
    on_region = pass;
    if constexpr (std::same_as<N, Graph<B>>) {
      is_defined_everywhere =
          !network.types().inference && std::ranges::all_of(nodes_of(network), [](const Node<B>& node) {
            return node.is_affine() ||
                   node.template is<op::Activate, op::Softmax, op::MaxPool, op::Product, op::GeluLinear>();
          });
      covers_runtime_rounding = network.types().inference.has_value();
    }
  }

  std::function<Point(Point, const Schedule&)> on_point;
  std::function<Region(Region, const Schedule&)> on_region;
  std::function<IntervalList(IntervalList)> on_intervals;  ///< of a graph: its outputs, or numbers that compare alike
  KnownRanges known_outputs;                               ///< whatever the input, wherever they are defined
  InputSet inputs;
  std::optional<circuit::Circuit> as_circuit;  ///< for those inputs, and the outputs that the property names
  FloatType input_type;
  bool takes_only_its_type = false;  ///< no other number is an input, as opposed to being rounded on the way in
  bool covers_runtime_rounding = false;
  bool is_defined_everywhere = false;
};

template <Backend B>
Eigen::VectorXd outputs_of(const Subject<B>& subject, const Eigen::VectorXd& x) {
  return to_vector(form_of(subject.on_point(Subject<B>::Point::point(flat_tensor<B>(x)), {})).centre);
}

/// The outputs of a rigorous pass over the very narrow box `x`.
template <Backend B>
IntervalList enclosed_outputs(const Subject<B>& subject, const IntervalList& x) {
  const typename Subject<B>::Region region(form_holding<B>(x, {std::ssize(x)}));
  return intervals_of(form_of(subject.on_region(region, Options{.max_symbols = 0})));
}

}  // namespace deept::detail::branching
