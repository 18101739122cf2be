#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <deept/graph/passes/fuse.hpp>
#include <deept/transformers/reduce_symbols.hpp>

// Divides a graph into the layers that a `Schedule` counts, and decides where to reduce symbols.

namespace deept::detail {

inline bool mixes_tokens(const SpecNode& node) { return node.is<op::Attend, op::MatMul>(); }

/// For each node, the last that reads it, or 0.
template <class Node>
std::vector<Index> last_readers(const std::vector<Node>& nodes) {
  std::vector<Index> last(nodes.size());
  for (Index i = 0; i < std::ssize(nodes); ++i) {
    for (const Index operand : nodes[i].operands) last[operand] = i;
  }
  return last;
}

/// Whether each node's value is the only one alive once it is made, as a residual stream is between its blocks.
/// Reducing such a value loses no symbols that it shares with another.
inline std::vector<bool> stand_alone(const Nodes& nodes) {
  const std::vector<Index> last = last_readers(nodes);
  std::vector<bool> alone(nodes.size());
  for (Index i = 0, horizon = 0; i < std::ssize(nodes); horizon = std::max(horizon, last[i++])) alone[i] = horizon <= i;
  return alone;
}

/// A layer starts at the last value to stand alone before an attention. In a graph without any, before a non-linear
/// step.
inline std::vector<bool> layer_starts(const Nodes& nodes) {
  const bool attends = std::ranges::any_of(nodes, mixes_tokens);
  const std::vector<bool> alone = stand_alone(nodes);
  std::vector<bool> starts(nodes.size());
  for (Index i = 1, latest = 0; i < std::ssize(nodes); ++i) {
    if (attends ? mixes_tokens(nodes[i]) : !nodes[i].is_affine()) starts[latest] = true;
    if (alone[i]) latest = i;
  }
  return starts;
}

/// Only attention makes symbols too many, so they are reduced before each.
inline Nodes with_reductions(Nodes nodes) {
  if (std::ranges::none_of(nodes, mixes_tokens)) return nodes;
  const std::vector<bool> starts = layer_starts(nodes);
  const bool for_attention = std::ranges::none_of(nodes, [](const SpecNode& node) { return node.is<op::MatMul>(); });
  Nodes result;
  std::vector<Index> place;
  for (Index i = 0; i < std::ssize(nodes); ++i) {
    const Shape shape = nodes[i].shape;
    const bool reduces = starts[i] && !nodes[i].is<op::Reduce>();
    for (Index& operand : nodes[i].operands) operand = place[operand];
    result.push_back(std::move(nodes[i]));
    if (reduces) result.push_back({op::Reduce{for_attention}, {std::ssize(result) - 1}, shape});
    place.push_back(std::ssize(result) - 1);
  }
  return result;
}

/// Numbers the layers. Unless the network reports values of its own choice, each layer's result is reported.
inline Nodes with_layers(Nodes nodes) {
  const std::vector<bool> starts = layer_starts(nodes);
  const bool attends = std::ranges::any_of(nodes, mixes_tokens);
  const bool has_own_reports = std::ranges::any_of(nodes, &SpecNode::reports);
  for (Index i = 0, layer = no_layer; i < std::ssize(nodes); ++i) {
    nodes[i].layer = layer;
    if (!starts[i]) continue;
    const bool reduces = nodes[i].is<op::Reduce>();  // which is the new layer's first step
    if (!has_own_reports && (layer != no_layer || !attends)) nodes[reduces ? nodes[i].operands[0] : i].reports = true;
    ++layer;
    if (reduces) nodes[i].layer = layer;
  }
  if (!has_own_reports) nodes.back().reports = true;
  return nodes;
}

}  // namespace deept::detail
