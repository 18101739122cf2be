#pragma once

#include <optional>

#include <deept/io/onnx/builder.hpp>

// Layer and RMS normalisation, where they arrive as `c * inverse_sqrt(mean(square(c)) + epsilon)`.

namespace deept::detail::importing {

/// The node whose entries `y` repeats, each along a row of `columns`.
inline std::optional<Index> repeated_along_rows(const Builder& graph, Index y, Index columns) {
  const auto* gather = graph[y].as<op::Gather>();
  if (gather == nullptr || graph.size(graph.operand(y)) * columns != graph.size(y) ||
      gather->source != runs_of(columns, graph.size(y)))
    return std::nullopt;
  return graph.operand(y);
}

/// The `x` for which `y` is `x - mean(x)` in each row of `columns`.
inline std::optional<Index> before_centring(const Builder& graph, Index y, Index columns) {
  if (!graph[y].is<op::Add>()) return std::nullopt;
  const Index x = graph.operand(y);
  const auto negated = repeated_along_rows(graph, graph.operand(y, 1), columns);
  if (!negated || graph.uniform<op::Scale>(*negated) != -1) return std::nullopt;
  const Index mean = graph.operand(*negated);
  if (!graph[mean].is<op::Mean>() || graph.operand(mean) != x) return std::nullopt;
  return x;
}

/// The operand of `y`, if it applies `function`.
inline std::optional<Index> argument_of(const Builder& graph, Index y, op::Function function) {
  if (!graph[y].is<op::Function>() || *graph[y].as<op::Function>() != function) return std::nullopt;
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

}  // namespace deept::detail::importing
