#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <deept/networks/graph_node.hpp>
#include <deept/networks/schedule.hpp>
#include <deept/transformers/reduce_symbols.hpp>

namespace deept {
namespace detail {

/// When a graph's values can be freed, and where its layers start.
struct GraphPlan {
  explicit GraphPlan(const std::vector<SpecNode>& nodes) : last_use(nodes.size()), starts_layer(nodes.size()) {
    const Index count = std::ssize(nodes);
    const auto mixes_tokens = [](const SpecNode& node) { return node.is<op::Attend, op::MatMul>(); };
    reduces = std::any_of(nodes.begin(), nodes.end(), mixes_tokens);
    for (Index i = 0; i < count; ++i) {
      for (const Index operand : nodes[i].operands) last_use[operand] = i;
    }
    Index alone = 0;    // the latest node whose value was the only one alive
    Index horizon = 0;  // the last use of any node before this one
    bool only_shifts = true;
    for (Index i = 1; i < count; ++i) {
      if (reduces ? mixes_tokens(nodes[i]) : !nodes[i].is_affine()) starts_layer[alone] = true;
      horizon = std::max(horizon, last_use[i - 1]);
      if (horizon <= i) alone = i;
      if (only_shifts && alone == i && nodes[i].is<op::Norm>()) region_norm = i;
      only_shifts = only_shifts && nodes[i].is<op::Shift>();
    }
    layers = std::count(starts_layer.begin(), starts_layer.end(), true);
  }

  std::vector<Index> last_use;
  /// Whether a node's value is the last to stand alone before an attention: the residual stream. In a graph without
  /// attention, before any non-linear step.
  std::vector<bool> starts_layer;
  Index layers = 0;
  /// Whether symbols are reduced at the start of each layer. Only attention makes them too many.
  bool reduces = false;
  /// A norm that alone reads the input, as BERT's first does, or -1.
  Index region_norm = -1;
};

}  // namespace detail

/// An operator graph with its weights on a backend (docs/onnx.md).
template <Backend B>
class Graph {
 public:
  using BackendType = B;

  /// Throws if a weight is too large for the backend's scalar.
  explicit Graph(const GraphSpec& spec) : plan_(nodes_of(spec)), output_(spec.output_shape()), types_(spec.types()) {
    for (const detail::SpecNode& node : nodes_of(spec)) {
      nodes_.push_back({node.operation, node.operands, node.shape, {}, node.has_exact_weight, node.name});
      if (node.weight) nodes_.back().weight = buffer_of(Tensor<B>({std::ssize(*node.weight)}, *node.weight));
    }
  }

  const Shape& input_shape() const { return nodes_.front().shape; }
  const Shape& output_shape() const { return output_; }
  const GraphTypes& types() const { return types_; }

  /// The features of the widest attention's result, or 0 without one.
  Index attention_width() const {
    Index width = 0;
    for (const auto& node : nodes_)
      width = std::max(width, node.template is<detail::op::Attend>() ? node.shape.columns() : 0);
    return width;
  }

  // For the library's own verifiers.
  friend const std::vector<detail::Node<B>>& nodes_of(const Graph& graph) { return graph.nodes_; }
  friend const detail::GraphPlan& plan_of(const Graph& graph) { return graph.plan_; }

 private:
  std::vector<detail::Node<B>> nodes_;
  detail::GraphPlan plan_;
  Shape output_;
  GraphTypes types_;
};

namespace detail {

template <Backend B>
AffineForm<B> run_graph(const Graph<B>& graph, AffineForm<B> x, const Schedule& schedule) {
  require(x.size() == graph.input_shape().size(), "the graph takes an input of shape ", graph.input_shape(), ", not ",
          x.shape);
  const auto& nodes = nodes_of(graph);
  const GraphPlan& plan = plan_of(graph);
  const bool rigorous = x.rigorous();
  const auto report = [&](const AffineForm<B>& y) { as_zonotope(y, [&](const auto& z) { schedule.report(z); }); };
  std::vector<std::optional<AffineForm<B>>> values(nodes.size());
  const Options* options = &schedule.defaults;
  Index layer = 0;
  x.shape = graph.input_shape();
  values[0] = std::move(x);
  for (Index i = 0; i < std::ssize(nodes); ++i) {
    if (i > 0) {
      if (schedule.interrupted && !nodes[i].is_affine() && schedule.interrupted()) throw Interrupted();
      std::vector<AffineForm<B>> operands;
      for (const Index operand : nodes[i].operands) operands.push_back(*values[operand]);
      for (const Index operand : nodes[i].operands) {
        if (plan.last_use[operand] == i) values[operand].reset();
      }
      values[i] = apply_node(nodes[i], std::move(operands), *options, i == plan.region_norm);
      if (rigorous && nodes[i].template is<op::Constant>()) values[i] = made_rigorous(std::move(*values[i]));
      if (schedule.on_unbounded) as_zonotope(*values[i], [&](const auto& z) { schedule.watch(z, nodes[i].name); });
    }
    if (!plan.starts_layer[i]) continue;
    if (layer > 0 || !plan.reduces) report(*values[i]);
    options = &schedule.at(layer++, plan.layers);
    if (plan.reduces) {
      values[i] = as_zonotope(*std::exchange(values[i], std::nullopt),
                              [&](auto z) { return form_of(reduce_symbols(std::move(z), *options)); });
    }
  }
  values.back()->shape = graph.output_shape();
  report(*values.back());
  return std::move(*values.back());
}

}  // namespace detail

/// From the graph's input, in any shape of the same size, to its output. For a `Schedule`, each attention starts a
/// layer, before which symbols are reduced. Without attention each non-linear step starts one, and nothing is reduced.
template <Zonotope Z>
Z propagate(const Graph<BackendOf<Z>>& graph, Z x, const Schedule& schedule = {}) {
  return Z(detail::run_graph(graph, form_of(std::move(x)), schedule));
}

}  // namespace deept
