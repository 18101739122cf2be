#pragma once

#include <optional>
#include <utility>

#include <deept/graph/passes/fuse.hpp>

// The passes around a norm.

namespace deept::detail {

/// A norm, and then its gain or its bias.
inline std::optional<SpecNode> norm_with_weights(const Neighbours& graph, const SpecNode& last) {
  if (!last.is<op::Scale, op::Shift>()) return std::nullopt;
  const Index before = last.operands[0];
  const std::size_t place = last.is<op::Scale>() ? 0 : 1;
  if (!graph[before].is<op::Norm>() || !graph.is_inner(before) || graph[before].parts.size() > place)
    return std::nullopt;
  SpecNode norm = graph[before];
  const auto row = as_one_row(last, norm.shape.columns());
  if (!row) return std::nullopt;
  if (norm.parts.size() < place) norm.parts.push_back(uniform_row<op::Scale>(norm.shape.columns(), 1));
  norm.parts.push_back(*row);
  return norm;
}

/// Marks a norm that alone reads the input, as BERT's first does. It may then give the input new symbols.
inline Nodes with_region_norm(Nodes nodes) {
  const std::vector<Index> readers = count_readers(nodes);
  for (Index i = 1; i < std::ssize(nodes) && readers[i - 1] == 1 && nodes[i].operands == std::vector{i - 1}; ++i) {
    if (auto* norm = std::get_if<op::Norm>(&nodes[i].operation)) norm->reads_region = true;
    if (!nodes[i].is<op::Shift, op::AllowRounding>()) break;
  }
  return nodes;
}

inline bool is_standard_norm(const SpecNode& node) {
  const auto* norm = node.as<op::Norm>();
  return norm != nullptr && norm->kind == LayerNormKind::mean_and_variance && !norm->reads_region;
}

/// `last(y + project(relu(expand(y))))`, where `y` and `last` are standard norms of the same rows.
inline std::optional<SpecNode> block_between_norms(const Neighbours& graph, const SpecNode& last) {
  if (!is_standard_norm(last)) return std::nullopt;
  const SpecNode& sum = graph[last.operands[0]];
  if (!sum.is<op::Add>() || !graph.is_inner(last.operands[0])) return std::nullopt;
  for (const int side : {0, 1}) {
    const Index y = sum.operands[side];
    const auto project = graph.dense_layer(sum.operands[1 - side]);
    if (!project || !is_standard_norm(graph[y]) || !graph.is_inner(y, 2)) continue;
    const Index hidden = project->operands[0];
    const auto expand =
        graph[hidden].is_relu() && graph.is_inner(hidden) ? graph.dense_layer(graph[hidden].operands[0]) : std::nullopt;
    if (!expand || expand->operands[0] != y || graph[y].options != last.options) continue;
    const Nodes parts{graph[y], *expand, *project, last};
    if (std::ranges::all_of(parts, [&](const SpecNode& part) { return part.shape.rows() == last.shape.rows(); }))
      return SpecNode{op::PostponedNorm{}, graph[y].operands, last.shape, {}, false, {}, {}, last.options, parts};
  }
  return std::nullopt;
}

}  // namespace deept::detail
