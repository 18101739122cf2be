#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <deept/graph/passes/builder.hpp>

// Attention, where it arrives as `softmax(scale * q k + mask) v` with any scales and masks between the products.

namespace deept::detail {

/// A crude bound on the entries of a node that holds for every input. It is finite only shortly after a norm.
inline double largest_possible(Builder& graph, Index y, int steps = 16) {
  const SpecNode& node = graph[y];
  if (node.is<op::Norm>() && !node.only_centres()) return std::sqrt(node.shape.columns());
  if (const auto* curve = node.as<op::Curve>();
      curve != nullptr && (curve->kind == op::Curve::sin || curve->kind == op::Curve::cos))
    return 1;  // as in rotary positions
  if (steps == 0 || !node.is<op::Gather, op::Shift, op::Scale, op::Linear, op::Add, op::Product>())
    return infinity<double>;
  const double before = largest_possible(graph, node.operands[0], steps - 1);
  if (node.is<op::Gather>() || !is_finite(before)) return before;
  if (node.is<op::Add, op::Product>()) {
    graph.spend(graph.size(y));
    const double other = largest_possible(graph, node.operands[1], steps - 1);
    return node.is<op::Add>() ? before + other : before * other;
  }
  if (const auto* matrix = std::any_cast<SharedMatrix>(&node.on_backend)) {
    const double terms = static_cast<double>(matrix->weights->numbers()->size()) / node.shape.columns();
    return before * std::max(matrix->weights->largest(), 1.0) * terms;
  }
  if (!node.weight || node.is<op::Linear>()) return infinity<double>;  // a trace left it on its backend
  graph.spend(std::ssize(*node.weight));
  double weight = 1;
  for (const double number : *node.weight) weight = std::max(weight, std::abs(number));
  return node.is<op::Shift>() ? before + weight : before * weight;
}

/// What lies between the first product and the softmax.
struct Scores {
  Index product;
  std::vector<double> factors;     ///< of every score that is not hidden
  std::vector<bool> hidden;        ///< for each score
  double drop = infinity<double>;  ///< the least by which a hidden score is lowered
  double gain = 1;                 ///< bounds the factor of any score
};

/// A score is hidden if it is lowered. Nothing else may shift it, and all others must be scaled alike.
inline std::optional<Scores> scores_before(const Builder& graph, Index softmax) {
  Scores scores{graph.operand(softmax), {}, std::vector<bool>(graph.size(softmax))};
  double later = 1;  // the factors that follow a step
  for (int steps = 0; steps < 8 && graph[scores.product].is<op::Shift, op::Scale>(); ++steps) {
    const SpecNode& node = graph[scores.product];
    const std::vector<double>& weight = *node.weight;
    const auto shown = std::find(scores.hidden.begin(), scores.hidden.end(), false) - scores.hidden.begin();
    if (shown == std::ssize(weight)) return std::nullopt;
    const double factor = weight[shown];
    for (std::size_t e = 0; e < weight.size(); ++e) {
      if (node.is<op::Scale>()) {  // `masked_fill` also clears what it lowers
        if (!(factor > 0) || (weight[e] != factor && !(scores.hidden[e] && weight[e] == 0))) return std::nullopt;
      } else if (weight[e] != 0) {
        if (weight[e] > 0) return std::nullopt;
        if (!scores.hidden[e]) scores.drop = std::min(scores.drop, -weight[e] * later);
        scores.hidden[e] = true;
      }
    }
    if (node.is<op::Scale>()) {
      scores.factors.push_back(factor);
      scores.gain = later *= factor;
    }
    scores.product = node.operands[0];
  }
  return graph[scores.product].is<op::MatMul>() ? std::optional(scores) : std::nullopt;
}

/// The mask that all heads share, if they do and each query sees something.
inline std::optional<Mask> shared_mask(const std::vector<bool>& hidden, Index queries, Index tokens) {
  for (Index e = 0; e < std::ssize(hidden); ++e) {
    if (hidden[e] != hidden[e % (queries * tokens)]) return std::nullopt;
  }
  Mask mask = Mask::NullaryExpr(queries, tokens, [&](Index query, Index t) { return !hidden[query * tokens + t]; });
  return mask.rowwise().any().all() ? std::optional(mask) : std::nullopt;
}

/// The attention that `node` completes, if it does.
inline std::optional<Index> find_attention(Builder& graph, const SpecNode& node) {
  if (!node.is<op::MatMul>()) return std::nullopt;
  const Index weights = node.operands[0], values = node.operands[1], heads = node.as<op::MatMul>()->batches,
              tokens = node.as<op::MatMul>()->depth;
  const Shape& shape = node.shape;
  if (!graph[weights].is<op::Softmax>() || graph[weights].shape.columns() != tokens) return std::nullopt;
  const auto scores = scores_before(graph, weights);
  if (!scores) return std::nullopt;
  const auto [batches, depth] = *graph[scores->product].as<op::MatMul>();
  const Index q = graph.operand(scores->product), k = graph.operand(scores->product, 1);
  const Index queries = graph.size(weights) / heads / tokens, width = graph.size(values) / heads / tokens;
  if (batches != heads || graph.size(k) != heads * depth * tokens) return std::nullopt;
  const auto mask = shared_mask(scores->hidden, queries, tokens);
  if (!mask) return std::nullopt;
  if (is_finite(scores->drop)) {  // a finite drop hides a token only if its share is then far below `underflow_error`
    const double reach = scores->gain * depth * largest_possible(graph, q) * largest_possible(graph, k);
    if (!(4 * reach + 1000 < scores->drop && largest_possible(graph, values) < 1e300)) return std::nullopt;
  }

  std::vector<Index> seen;  // tokens that no query sees need not be computed
  for (Index token = 0; token < tokens; ++token) {
    if (mask->col(token).any()) seen.push_back(token);
  }
  const auto side_by_side = [&](Index x, Index rows, Index size, const auto& entry) {
    const auto source = [&](Index e) { return entry(e / size % heads, e / size / heads, e % size); };
    return graph.gather(x, graph.ids(rows * heads * size, source), {rows, heads * size});
  };
  const Index count = std::ssize(seen), size = depth;
  Index query_rows =
      side_by_side(q, queries, size, [&](Index h, Index row, Index i) { return (h * queries + row) * size + i; });
  for (const double factor : scores->factors)
    query_rows = graph.scale(query_rows, factor, {queries, heads * size}, false);
  const Index key_rows =
      side_by_side(k, count, size, [&](Index h, Index row, Index i) { return (h * size + i) * tokens + seen[row]; });
  const Index value_rows = side_by_side(
      values, count, width, [&](Index h, Index row, Index i) { return (h * tokens + seen[row]) * width + i; });
  const Mask rest = Mask::NullaryExpr(queries, count, [&](Index query, Index t) { return (*mask)(query, seen[t]); });
  const Index mixed = graph.add(op::Attend{heads, count, rest.all() ? Mask() : rest},
                                {query_rows, key_rows, value_rows}, {queries, heads * width});
  const auto by_head = [&](Index e) { return (e / width % queries * heads + e / width / queries) * width + e % width; };
  return graph.gather(mixed, graph.ids(shape.size(), by_head), shape);
}

}  // namespace deept::detail
