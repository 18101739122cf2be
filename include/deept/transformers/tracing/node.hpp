#pragma once

#include <any>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <deept/transformers/options.hpp>
#include <deept/transformers/tracing/operations.hpp>

namespace deept::detail {

/// How far a weight may be from the network's own, as a share of its size. The spare in `sum_error` pays for it.
inline constexpr double weight_error = 0x1p-49;

/// The `layer` of a node before the first.
inline constexpr Index no_layer = -1;

/// One step of a graph.
template <class Weight>
struct GraphNode {
  Operation operation;
  std::vector<Index> operands;  ///< earlier nodes
  Shape shape;
  Weight weight = {};
  bool has_exact_weight = false;  ///< otherwise it is within `weight_error`
  std::string name = {};          ///< for messages
  /// What a trace leaves on its backend: the `Buffer` of a matrix, in place of `weight`, the `AffineForm` of a `Given`,
  /// or a `CustomStep`. An import leaves a `SharedMatrix` in place of a matrix.
  std::any on_backend = {};
  std::optional<Options> options = {};  ///< if not those of its layer
  std::vector<GraphNode> parts = {};    ///< the steps that a pass has joined into it. A linear layer's is its bias
  Index layer = no_layer;
  bool reports = false;  ///< whether its value goes to `Schedule::report`

  /// The operation if it is an `Op`, and otherwise null.
  template <class Op>
  const Op* as() const {
    return std::get_if<Op>(&operation);
  }
  template <class... Ops>
  bool is() const {
    return (std::holds_alternative<Ops>(operation) || ...);
  }
  bool applies(op::Function function) const { return is<op::Function>() && *as<op::Function>() == function; }
  bool is_relu() const { return is<op::Activate>() && as<op::Activate>()->kind == Activation::relu; }
  bool only_centres() const { return is<op::Norm>() && as<op::Norm>()->kind == LayerNormKind::mean; }

  /// Apart from rounding.
  bool is_affine() const {
    return only_centres() || is<op::Input, op::Constant, op::Gather, op::Add, op::Shift, op::Scale, op::Linear,
                                op::Mean, op::Convolve, op::Size, op::Round, op::Join, op::Limited, op::Reduce,
                                op::Given, op::AllowRounding, op::AddLinear, op::Compress, op::Expand, op::Forget>();
  }
};

using Numbers = std::shared_ptr<const std::vector<double>>;
using SpecNode = GraphNode<Numbers>;
/// A graph on no backend. The first node is the input, and the last the output.
using Nodes = std::vector<SpecNode>;

}  // namespace deept::detail
