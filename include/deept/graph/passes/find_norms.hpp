#pragma once

#include <optional>

#include <deept/graph/passes/builder.hpp>

// Layer and RMS normalisation, where they arrive as `c = x - mean(x)` and `c * inverse_sqrt(mean(square(c)) +
// epsilon)`.

namespace deept::detail {

/// The node whose entries `y` repeats, each along a row of `columns`.
inline std::optional<Index> repeated_along_rows(const Builder& graph, Index y, Index columns) {
  const auto* gather = graph[y].as<op::Gather>();
  if (gather == nullptr || graph.size(graph.operand(y)) * columns != graph.size(y) ||
      gather->source != runs_of(columns, graph.size(y)))
    return std::nullopt;
  return graph.operand(y);
}

/// Whether `y` is `-mean(x)` in each row of `columns`, with its sign changed before or after it is repeated.
inline bool is_negated_mean(const Builder& graph, Index y, Index x, Index columns) {
  const bool negates_last = graph.uniform<op::Scale>(y) == -1;
  const auto each_row = repeated_along_rows(graph, negates_last ? graph.operand(y) : y, columns);
  if (!each_row || (!negates_last && graph.uniform<op::Scale>(*each_row) != -1)) return false;
  const Index mean = negates_last ? *each_row : graph.operand(*each_row);
  return graph[mean].is<op::Mean>() && graph.operand(mean) == x;
}

/// The `x` for which `y` is `x - mean(x)` in each row of `columns`.
inline std::optional<Index> before_centring(const Builder& graph, Index y, Index columns) {
  if (!graph[y].only_centres() || graph[y].shape.columns() != columns) return std::nullopt;
  return graph.operand(y);
}

/// The operand of `y`, if it applies `function`.
inline std::optional<Index> argument_of(const Builder& graph, Index y, op::Function function) {
  if (!graph[y].applies(function)) return std::nullopt;
  return graph.operand(y);
}

/// `value * factor` as a norm, if it is one.
inline std::optional<Index> fused_norm(Builder& graph, Index value, Index factor, const Shape& shape) {
  const Index columns = shape.columns();
  const auto each_row = repeated_along_rows(graph, factor, columns);
  const auto padded = each_row ? argument_of(graph, *each_row, op::Function::inverse_sqrt) : std::nullopt;
  const auto epsilon = padded ? graph.uniform<op::Shift>(*padded) : std::nullopt;
  if (!epsilon || !(*epsilon > 0 && is_finite(*epsilon)) || !graph[graph.operand(*padded)].is<op::Mean>())
    return std::nullopt;
  const auto squared = argument_of(graph, graph.operand(graph.operand(*padded)), op::Function::square);
  if (!squared || graph.size(*squared) != shape.size()) return std::nullopt;
  const auto x = before_centring(graph, value, columns);
  if (x && x == before_centring(graph, *squared, columns))
    return graph.add(op::Norm{LayerNormKind::mean_and_variance, *epsilon}, {*x}, shape);
  if (*squared == value) return graph.add(op::Norm{LayerNormKind::root_mean_square, *epsilon}, {value}, shape);
  return std::nullopt;
}

/// The norm that `node` completes, if it does.
inline std::optional<Index> find_norm(Builder& graph, const SpecNode& node) {
  if (!node.is<op::Add, op::Product>()) return std::nullopt;
  for (const int side : {0, 1}) {
    const Index a = node.operands[side], b = node.operands[1 - side];
    if (node.is<op::Product>()) {
      if (const auto norm = fused_norm(graph, a, b, node.shape)) return norm;
    } else if (is_negated_mean(graph, b, a, node.shape.columns())) {
      return graph.add(op::Norm{LayerNormKind::mean, 0}, {a}, node.shape);
    }
  }
  return std::nullopt;
}

}  // namespace deept::detail
