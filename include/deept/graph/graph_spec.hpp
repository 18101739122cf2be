#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <deept/transformers/tracing/node.hpp>

namespace deept {
/// The types of a graph's numbers.
struct GraphTypes {
  FloatType input = FloatType::float64;
  FloatType output = FloatType::float64;
  /// The coarsest type whose rounding the graph's bounds cover. Empty if they are about the real numbers.
  std::optional<FloatType> inference = {};
};

/// An operator graph with one input and one output, on no backend yet. `read_onnx` makes one, and a `Graph` runs it.
class GraphSpec {
 public:
  // For the library's own importer and tracer. The last node is the output, and needs all but the first.
  GraphSpec(detail::Nodes nodes, Shape output, GraphTypes types = {})
      : nodes_(std::move(nodes)), output_(std::move(output)), types_(types) {}
  friend const detail::Nodes& nodes_of(const GraphSpec& spec) { return spec.nodes_; }

  const Shape& input_shape() const { return nodes_.front().shape; }
  const Shape& output_shape() const { return output_; }
  const GraphTypes& types() const { return types_; }

  /// Without a final softmax, log-softmax or `ArgMax` of the whole output. That changes no prediction, and tightens
  /// margins. A runtime's softmax may round a tiny lead away, so where rounding counts the logits get room for that.
  GraphSpec without_softmax() const {
    using namespace detail;
    if (nodes_.back().is<op::ArgMax>() && output_.size() == 1) {
      const Index scores = nodes_.back().operands[0];
      GraphTypes types = types_;
      types.output = types.input;
      return GraphSpec({nodes_.begin(), nodes_.begin() + scores + 1}, {1, nodes_[scores].shape.size()}, types)
          .without_softmax();
    }
    const auto* rounding = nodes_.back().as<op::Round>();
    const auto softmax = nodes_.end() - (rounding ? 2 : 1);
    if (!softmax->is<op::Softmax, op::LogSoftmax>() || softmax->shape.rows() > 1) return *this;
    std::vector<SpecNode> nodes(nodes_.begin(), rounding ? softmax + 1 : softmax);
    if (rounding) {
      const double room = FloatFormat(rounding->type).growth(2 * function_roundings);
      nodes.back().operation = op::Round{.type = rounding->type, .absolute = room};
    }
    return {std::move(nodes), output_, types_};
  }

 private:
  detail::Nodes nodes_;
  Shape output_;
  GraphTypes types_;
};

}  // namespace deept
