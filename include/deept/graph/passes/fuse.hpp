#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <deept/graph/passes/builder.hpp>

// What the passes that join neighbouring steps have in common.

namespace deept::detail {

/// How many operands each node is.
inline std::vector<Index> count_readers(const Nodes& nodes) {
  std::vector<Index> readers(nodes.size());
  for (const SpecNode& node : nodes) {
    for (const Index operand : node.operands) ++readers[operand];
  }
  return readers;
}

/// A `Shift` or `Scale` cut down to its first `columns` numbers, if it repeats those in every row.
inline std::optional<SpecNode> as_one_row(const SpecNode& node, Index columns) {
  const std::vector<double>& weight = *node.weight;
  if (!std::equal(weight.begin() + columns, weight.end(), weight.begin())) return std::nullopt;
  return SpecNode{node.operation, {}, {columns}, share({weight.begin(), weight.begin() + columns})};
}

/// A row of `Op`, with `value` in each of its `columns`.
template <class Op>
SpecNode uniform_row(Index columns, double value) {
  return {Op{}, {}, {columns}, share(std::vector(columns, value))};
}

/// A graph, as a pattern looks at it.
class Neighbours {
 public:
  explicit Neighbours(const Nodes& nodes) : nodes_(nodes), readers_(count_readers(nodes)) {}

  const SpecNode& operator[](Index i) const { return nodes_[i]; }

  /// Whether node `i` may vanish into a node that reads it `times` times, since nothing else looks at it.
  bool is_inner(Index i, Index times = 1) const { return readers_[i] == times && !nodes_[i].reports; }

  /// The inner `Linear` node, with its bias as its one part, whose result node `i` is.
  std::optional<SpecNode> dense_layer(Index i) const {
    const Index product = nodes_[i].is<op::Shift>() ? nodes_[i].operands[0] : i;
    if (!nodes_[product].is<op::Linear>() || !is_inner(i) || !is_inner(product)) return std::nullopt;
    SpecNode layer = nodes_[product];
    const Index outputs = layer.shape.columns();
    const auto bias = product == i ? uniform_row<op::Shift>(outputs, 0) : as_one_row(nodes_[i], outputs);
    if (!bias) return std::nullopt;
    layer.parts = {*bias};
    return layer;
  }

 private:
  const Nodes& nodes_;
  std::vector<Index> readers_;
};

/// The node that can take the place of `last` and of the inner nodes before it, if there is one.
using Pattern = std::optional<SpecNode> (*)(const Neighbours& graph, const SpecNode& last);

/// `nodes`, with each match of `pattern` as one node.
inline Nodes fused(Nodes nodes, Pattern pattern) {
  const Neighbours graph(nodes);
  for (SpecNode& last : nodes) {
    std::optional<SpecNode> node = pattern(graph, last);
    if (!node) continue;
    node->reports = last.reports;
    if (node->name.empty()) node->name = last.name;
    last = std::move(*node);
  }
  const Index output = std::ssize(nodes) - 1;
  return without_unused(std::move(nodes), output);
}

}  // namespace deept::detail
