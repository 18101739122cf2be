#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <deept/graph/graph.hpp>
#include <deept/graph/running/fixed_rows.hpp>
#include <deept/graph/running/range_tracker.hpp>
#include <deept/graph/schedule.hpp>

namespace deept::detail {

/// What a message calls a node.
template <Backend B>
std::string name_of_step(const Node<B>& node) {
  if (!node.name.empty()) return node.name;
  const char* kind = std::visit([](const auto& operation) { return op::description(operation); }, node.operation);
  return node.layer == no_layer ? std::string(kind) : concat(kind, " in layer ", node.layer + 1);
}

/// Frees each value after its last reader, which may then reuse its memory.
template <Backend B>
Ranged<B> run_graph(const Graph<B>& graph, AffineForm<B> x, const Schedule& schedule) {
  require(x.size() == graph.input_shape().size(), "the graph takes an input of shape ", graph.input_shape(), ", not ",
          x.shape);
  std::vector<Node<B>> split;
  if (!schedule.skipped_passes.contains(Pass::fixed_rows)) split = with_fixed_rows_apart(nodes_of(graph), x);
  const auto& nodes = split.empty() ? nodes_of(graph) : split;
  const std::vector<Index> last_reader = last_readers(nodes);
  const Index layers = nodes.back().layer + 1;
  const bool rigorous = x.rigorous();
  std::vector<std::optional<AffineForm<B>>> values(nodes.size());
  RangeTracker<B> ranges(nodes, rigorous, schedule.tunes_last_steps);

  const auto value_of = [&](Index i) {
    const Node<B>& node = nodes[i];
    if (schedule.interrupted && !node.is_affine() && schedule.interrupted()) throw Interrupted();
    std::vector<AffineForm<B>> operands;
    for (const Index operand : node.operands) operands.push_back(*values[operand]);
    for (const Index operand : node.operands) {
      if (last_reader[operand] == i) values[operand].reset();
    }
    const Options& options = node.layer == no_layer ? schedule.defaults : schedule.at(node.layer, layers);
    ranges.visit(i, operands);
    AffineForm<B> y = apply_node(node, std::move(operands), options, ranges.of_operand(i));
    if (rigorous && node.template is<op::Constant>()) return made_rigorous(std::move(y));
    if (!rigorous) y.rounding = {};  // of a value that a rigorous trace was given
    return y;
  };

  x.shape = graph.input_shape();
  values[0] = std::move(x);
  for (Index i = 0; i < std::ssize(nodes); ++i) {
    if (i > 0) values[i] = value_of(i);
    if (schedule.on_unbounded && has_infinite_bound(*values[i])) schedule.on_unbounded(name_of_step(nodes[i]));
    if (nodes[i].reports) as_zonotope(*values[i], [&](const auto& z) { schedule.report(z); });
  }
  values.back()->shape = graph.output_shape();
  return {std::move(*values.back()), ranges.of_output()};
}

}  // namespace deept::detail
