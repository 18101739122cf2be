#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <deept/graph/passes/layers.hpp>
#include <deept/graph/passes/unread_rows.hpp>

// Where the rows of a wide network get one ball each (transformers/tight/row_compression.hpp): from the end of each
// attention to the start of the next layer, and before a last layer as wide as a vocabulary.

namespace deept::detail {

namespace tuning {
inline constexpr Index widest_plain_head = 8;  ///< as a multiple of its inputs
}  // namespace tuning

/// The values from `first` to `last` of a graph.
struct Stretch {
  Index first;
  Index last;
};

/// For each attention with a wide result, what follows it up to the end, or up to the next layer if that keeps its rows
/// apart.
inline std::vector<Stretch> stretches_after_attention(const Nodes& nodes) {
  const std::vector<bool> alone = stand_alone(nodes), starts = layer_starts(nodes);
  const Index count = std::ssize(nodes);
  std::vector<Stretch> stretches;
  for (Index i = 0; i < count; ++i) {
    if (!mixes_tokens(nodes[i])) continue;
    while (i < count && !(alone[i] && !mixes_tokens(nodes[i]))) ++i;
    if (i == count || starts[i] || nodes[i].shape.columns() <= wide_row) continue;
    const Index next = std::find(starts.begin() + i, starts.end(), true) - starts.begin();
    const Index last = next == count ? count - 1 : nodes[next].is<op::Reduce>() ? nodes[next].operands[0] : next;
    const auto keeps_rows = [&](const SpecNode& node) {
      return works_by_rows(node) && !node.is<op::Gather, op::Attend>() && node.shape.rows() == nodes[i].shape.rows();
    };
    const std::span steps(&nodes[i] + 1, &nodes[last] + 1);
    const bool can_be_undone = nodes[last].shape == nodes[i].shape && std::ranges::all_of(steps, keeps_rows);
    if ((can_be_undone || next == count) && !std::ranges::all_of(steps, &SpecNode::is_affine))
      stretches.push_back({i, last});
    i = std::max(i, last);
  }
  return stretches;
}

inline bool is_vast_layer(const Nodes& nodes, Index i) {
  const Shape& shape = nodes[i].shape;
  return nodes[i].is<op::Linear>() &&
         shape.columns() > tuning::widest_plain_head * (nodes[nodes[i].operands[0]].shape.size() / shape.rows());
}

inline Nodes with_row_compression(Nodes nodes) {
  const std::vector<Stretch> stretches = stretches_after_attention(nodes);
  if (stretches.empty()) return nodes;
  const std::vector<bool> alone = stand_alone(nodes);
  // A ReLU's backward rule needs the input's own symbols.
  const bool has_relus = std::ranges::any_of(nodes, [&](const SpecNode& node) {
    return (node.is_relu() || node.is<op::PostponedNorm>()) && &node <= &nodes[stretches.back().first];
  });
  const Index output = std::ssize(nodes) - 1;
  Nodes result;
  std::vector<Index> place;
  const auto append = [&](const Operation& operation, std::vector<Index> operands) {
    result.push_back({operation, std::move(operands), result.back().shape});
    return std::ssize(result) - 1;
  };
  auto stretch = stretches.begin();
  for (Index i = 0, original = 0; i <= output; ++i) {
    const bool feeds_vast_layer = stretches.back().first < i && i < output && alone[i] && is_vast_layer(nodes, i + 1);
    result.push_back(nodes[i]);
    for (Index& operand : result.back().operands) operand = place[operand];
    Index value = std::ssize(result) - 1;
    if (feeds_vast_layer) {
      value = append(op::Compress{.takes_input = false}, {value});
    } else if (i == stretch->first) {
      original = value;
      value = append(op::Compress{.takes_input = !has_relus && stretch->last < output}, {value});
    } else if (i == stretch->last && i < output) {
      const bool reports = std::exchange(result.back().reports, false);
      value = append(op::Expand{}, {value, original, original + 1});
      result.back().reports = reports;
      if (stretch + 1 != stretches.end()) ++stretch;
    }
    place.push_back(value);
  }
  return result;
}

}  // namespace deept::detail
