#pragma once

#include <limits>
#include <optional>
#include <utility>

#include <deept/graph/graph_spec.hpp>
#include <deept/graph/passes/recognise.hpp>

// Which part of a graph's output a question is about.

namespace deept {

/// The graph of one row of the output, such as a token's logits. It computes nothing that only other rows need.
/// Throws if there is no such row.
inline GraphSpec only_row(const GraphSpec& graph, Index row) {
  using namespace detail;
  const Shape& shape = graph.output_shape();
  require(0 <= row && row < shape.rows(), "only_row: row ", row, " is outside an output of shape ", shape);
  const Shape one{1, shape.columns()};
  Nodes nodes = nodes_of(graph);
  const Index last = std::ssize(nodes) - 1;
  nodes.push_back({op::Gather{make_ids(one.size(), [&](Index e) { return row * one.size() + e; })}, {last}, one});
  const Passes done{Pass::powers, Pass::activations, Pass::norms, Pass::attention};
  return {recognised(std::move(nodes), last + 1, std::numeric_limits<Index>::max(), done), one, graph.types()};
}

/// Whether its last step is a sigmoid, which a runtime may round.
inline bool ends_in_sigmoid(const GraphSpec& graph) {
  const detail::Nodes& nodes = nodes_of(graph);
  const detail::SpecNode* last = &nodes.back();
  while (last->is<detail::op::Round>()) last = &nodes[last->operands[0]];
  const auto* activation = last->as<detail::op::Activate>();
  return activation != nullptr && activation->kind == Activation::sigmoid;
}

/// The graph up to a final sigmoid, if it has one that nothing rounds. A threshold is easier to prove there.
inline std::optional<GraphSpec> before_sigmoid(const GraphSpec& graph) {
  const detail::Nodes& nodes = nodes_of(graph);
  if (!ends_in_sigmoid(graph) || graph.types().inference) return std::nullopt;
  return GraphSpec({nodes.begin(), nodes.begin() + nodes.back().operands[0] + 1}, graph.output_shape(), graph.types());
}

}  // namespace deept
