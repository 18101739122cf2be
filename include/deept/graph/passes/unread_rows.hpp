#pragma once

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include <deept/graph/passes/builder.hpp>

// Removes the nodes and the rows that the output does not need: padding tokens, and in a classifier's last layer all
// tokens but the one that it reads.

namespace deept::detail {

/// Entries `begin` up to `end` of a value. Empty to start with.
struct Span {
  Index begin = std::numeric_limits<Index>::max();
  Index end = 0;

  bool empty() const { return end <= begin; }
  Index size() const { return end - begin; }
  void cover(Span other) { begin = std::min(begin, other.begin), end = std::max(end, other.end); }
};

/// Whether each row of the result needs only the matching part of operand `which`.
template <class Weight>
bool works_by_rows(const GraphNode<Weight>& node, Index which = 0) {
  if (const auto* custom = node.template as<op::Custom>()) return custom->entrywise;
  return !node.template is<op::Input, op::Convolve, op::MaxPool, op::MatMul, op::Join, op::Given>() &&
         !(node.template is<op::Attend>() && which > 0);
}

/// What the rows `kept` of node `i` read of its operand `which`.
inline Span read_of(const Builder& graph, Index i, Span kept, Index which) {
  const SpecNode& node = graph[i];
  const Index size = graph.size(node.operands[which]), rows = node.shape.rows(), columns = node.shape.columns();
  if (const auto* gather = node.as<op::Gather>()) {
    Span read;
    for (Index e = kept.begin; e < kept.end; ++e) {
      if (gather->source[e] >= 0) read.cover({gather->source[e], gather->source[e] + 1});
    }
    return read.empty() ? Span{0, 1} : read;
  }
  if (!works_by_rows(node, which)) return {0, size};
  return {kept.begin / columns * (size / rows), kept.end / columns * (size / rows)};
}

/// The whole rows that each node must compute.
inline std::vector<Span> needed_rows(const Builder& graph, Index output) {
  std::vector<Span> kept(output + 1);
  kept[0] = {0, graph.size(0)};
  kept[output] = {0, graph.size(output)};
  for (Index i = output; i > 0; --i) {
    if (kept[i].empty()) continue;
    const Index row = works_by_rows(graph[i]) ? graph[i].shape.columns() : graph.size(i);
    kept[i] = {kept[i].begin / row * row, (kept[i].end + row - 1) / row * row};
    for (Index which = 0; which < std::ssize(graph[i].operands); ++which)
      kept[graph.operand(i, which)].cover(read_of(graph, i, kept[i], which));
  }
  return kept;
}

/// `node`, for the rows `kept` alone.
inline SpecNode cut_down(SpecNode node, Span kept) {
  if (kept.size() == node.shape.size()) return node;
  const Index columns = node.shape.columns();
  node.shape = {kept.size() / columns, columns};
  if (node.is<op::Constant, op::Shift, op::Scale>())
    node.weight = share({node.weight->begin() + kept.begin, node.weight->begin() + kept.end});
  if (auto* gather = std::get_if<op::Gather>(&node.operation))
    gather->source = Ids(gather->source.begin() + kept.begin, gather->source.begin() + kept.end);
  if (auto* attend = std::get_if<op::Attend>(&node.operation); attend != nullptr && attend->mask.rows() > 1)
    attend->mask = attend->mask.middleRows(kept.begin / columns, node.shape.rows()).eval();
  return node;
}

/// The nodes that `output` needs, which comes last.
inline Nodes without_unread_rows(const Builder& graph, Index output) {
  const std::vector<Span> kept = needed_rows(graph, output);
  Nodes nodes;
  std::vector<Index> place(output + 1);
  const auto append = [&](SpecNode node) {
    const auto* gather = node.as<op::Gather>();
    if (gather != nullptr && !node.reports && is_identity(gather->source, nodes[node.operands[0]].shape.size()))
      return node.operands[0];
    nodes.push_back(std::move(node));
    return std::ssize(nodes) - 1;
  };
  for (Index i = 0; i <= output; ++i) {
    if (kept[i].empty()) continue;
    SpecNode node = cut_down(graph[i], kept[i]);
    for (Index which = 0; which < std::ssize(node.operands); ++which) {
      const Index from = node.operands[which], first = kept[from].begin;
      node.operands[which] = place[from];
      if (auto* gather = std::get_if<op::Gather>(&node.operation)) {
        for (auto& e : gather->source) e = e < 0 ? e : static_cast<std::int32_t>(e - first);
      } else if (const Span read = read_of(graph, i, kept[i], which); read.size() < kept[from].size()) {
        const Ids source = make_ids(read.size(), [&](Index e) { return read.begin - first + e; });
        node.operands[which] = append({op::Gather{source}, {place[from]}, {read.size()}});
      }
    }
    place[i] = append(std::move(node));
  }
  return nodes;
}

}  // namespace deept::detail
