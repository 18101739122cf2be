#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <deept/graph/pass.hpp>
#include <deept/graph/passes/find_activations.hpp>
#include <deept/graph/passes/find_attention.hpp>
#include <deept/graph/passes/find_norms.hpp>
#include <deept/graph/passes/unread_rows.hpp>

// The first half of the passes. They build the graph again a node at a time, so each sees what the others have found.

namespace deept::detail {

inline std::optional<Index> find_power(Builder& graph, const SpecNode& node) {
  if (node.is<op::Product>() && node.operands[0] == node.operands[1])
    return graph.add(op::Function::square, {node.operands[0]}, node.shape);
  if (!node.applies(op::Function::reciprocal)) return std::nullopt;
  const auto under_root = argument_of(graph, node.operands[0], op::Function::sqrt);
  return under_root ? std::optional(graph.add(op::Function::inverse_sqrt, {*under_root}, node.shape)) : std::nullopt;
}

/// Adds `node`, whose operands are in `graph`, or whatever it is found to complete.
inline Index add_recognised(Builder& graph, SpecNode node, const Passes& skipped) {
  using Find = std::optional<Index> (*)(Builder&, const SpecNode&);
  constexpr std::pair<Pass, Find> finders[] = {{Pass::powers, find_power},
                                               {Pass::activations, find_activation},
                                               {Pass::norms, find_norm},
                                               {Pass::attention, find_attention}};
  graph.name = node.name;
  graph.options = node.options;
  for (const auto& [pass, find] : finders) {
    if (const auto found = skipped.contains(pass) ? std::nullopt : find(graph, node)) return *found;
  }
  return graph.add_simplified(std::move(node));
}

/// The steps that `output` needs, with their pieces joined, and `output` last. `budget` is that of a `Builder`.
inline Nodes recognised(Nodes nodes, Index output, Index budget, const Passes& skipped = {}) {
  Builder graph(budget);
  std::vector<Index> place;
  for (SpecNode& node : without_unused(std::move(nodes), output)) {
    for (Index& operand : node.operands) operand = place[operand];
    const bool reports = node.reports;
    place.push_back(add_recognised(graph, std::move(node), skipped));
    if (reports) graph.report(place.back());
  }
  if (skipped.contains(Pass::unread_rows)) return without_unused(graph.nodes(), place.back());
  return without_unread_rows(graph, place.back());
}

}  // namespace deept::detail
