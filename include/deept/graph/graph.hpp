#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <deept/graph/graph_spec.hpp>
#include <deept/graph/passes/tighten.hpp>
#include <deept/graph/running/apply_node.hpp>
#include <deept/graph/running/shared_weights.hpp>

namespace deept {

/// An operator graph after its passes, with its weights on a backend (docs/graphs.md).
template <Backend B>
class Graph {
 public:
  using BackendType = B;

  /// Throws if a weight is too large for the backend's scalar.
  explicit Graph(const GraphSpec& spec, const Passes& skipped = {})
      : nodes_(on_backend(detail::tightened(nodes_of(spec), skipped))),
        output_(spec.output_shape()),
        types_(spec.types()) {}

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

 private:
  static std::vector<detail::Node<B>> on_backend(detail::Nodes nodes) {
    std::vector<detail::Node<B>> placed;
    for (detail::SpecNode& node : nodes) {
      detail::Buffer<B> weight;
      if (node.weight) weight = buffer_of(Tensor<B>({std::ssize(*node.weight)}, *node.weight));
      if (const auto* kept = std::any_cast<detail::Buffer<B>>(&node.on_backend)) weight = *kept;
      if (const auto* matrix = std::any_cast<detail::SharedMatrix>(&node.on_backend)) {
        weight = matrix->weights->template transposed_on<B>(matrix->rows_to_transpose);
        node.on_backend.reset();
      }
      placed.push_back({std::move(node.operation), std::move(node.operands), std::move(node.shape), weight,
                        node.has_exact_weight, std::move(node.name), std::move(node.on_backend), node.options,
                        on_backend(std::move(node.parts)), node.layer, node.reports});
    }
    return placed;
  }

  std::vector<detail::Node<B>> nodes_;
  Shape output_;
  GraphTypes types_;
};

}  // namespace deept
