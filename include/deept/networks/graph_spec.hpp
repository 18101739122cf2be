#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <deept/transformers/activation.hpp>
#include <deept/transformers/layer_norm.hpp>
#include <deept/transformers/mask.hpp>
#include <deept/transformers/round_to.hpp>
#include <deept/transformers/window.hpp>

namespace deept {
namespace detail {

/// What a node computes. It reads its operands' entries in row-major order whatever their shapes, so there is no
/// reshaping, and a row is a row of the node's own shape.
namespace op {

/// The first node, and no other.
struct Input {};
/// The weight.
struct Constant {};
/// Entry `e` is entry `source[e]` of the operand, or 0 for -1.
struct Gather {
  Ids source;
};
/// The sum of two operands.
struct Add {};
/// The operand plus the weight, which has a number for each entry.
struct Shift {};
/// The operand times the weight, which has a number for each entry.
struct Scale {};
/// The weight, `outputs x inputs`, times each row.
struct Linear {};
/// The mean of each run of the operand.
struct Mean {};
struct Convolve {
  Shape operand;
  Window window;
  Index groups;
};

struct Activate {
  Activation kind;
  /// The network's own function may differ from this by `mismatch |x|`, since its constants were rounded.
  double mismatch = 0;
};
enum class Function { erf, exp, inverse_sqrt, reciprocal, sqrt, square };
struct MaxPool {
  Shape operand;
  Window window;
};
/// The product of two operands, entry by entry.
struct Product {};
/// The matrix products of `batches x rows x depth` and `batches x depth x columns`.
struct MatMul {
  Index batches;
  Index depth;
};
struct Softmax {};
struct LogSoftmax {};
/// `layer_norm` without a weight or a bias.
struct Norm {
  LayerNormKind kind;
  double epsilon;
};
/// `attend`, on queries, keys and values.
struct Attend {
  Index heads;
  Index tokens;
  Mask mask;
};
/// How large each entry of the operand can be, as a point. From it a graph works out the terms of a `Round`.
struct Size {};
/// The first operand as a runtime may have rounded it. A second bounds the sum of the absolute values of its terms.
using Round = RuntimeError;

}  // namespace op

using Operation = std::variant<op::Input, op::Constant, op::Gather, op::Add, op::Shift, op::Scale, op::Linear, op::Mean,
                               op::Convolve, op::Activate, op::Function, op::MaxPool, op::Product, op::MatMul,
                               op::Softmax, op::LogSoftmax, op::Norm, op::Attend, op::Size, op::Round>;

/// How far a weight may be from the network's own, as a share of its size. The spare in `sum_error` pays for it.
inline constexpr double weight_error = 0x1p-49;

template <class Weight>
struct GraphNode {
  Operation operation;
  std::vector<Index> operands;  ///< earlier nodes
  Shape shape;
  Weight weight = {};
  bool has_exact_weight = false;  ///< otherwise it is within `weight_error`
  std::string name = {};          ///< for messages

  /// The operation if it is an `Op`, and otherwise null.
  template <class Op>
  const Op* as() const {
    return std::get_if<Op>(&operation);
  }
  template <class... Ops>
  bool is() const {
    return (std::holds_alternative<Ops>(operation) || ...);
  }
  /// Apart from rounding.
  bool is_affine() const {
    return is<op::Input, op::Constant, op::Gather, op::Add, op::Shift, op::Scale, op::Linear, op::Mean, op::Convolve,
              op::Size, op::Round>();
  }
  bool is_relu() const { return is<op::Activate>() && as<op::Activate>()->kind == Activation::relu; }
};

using Numbers = std::shared_ptr<const std::vector<double>>;
using SpecNode = GraphNode<Numbers>;

}  // namespace detail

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
  // For the library's own importer. The last node is the output, and needs all but the first.
  GraphSpec(std::vector<detail::SpecNode> nodes, Shape output, GraphTypes types = {})
      : nodes_(std::move(nodes)), output_(std::move(output)), types_(types) {}
  friend const std::vector<detail::SpecNode>& nodes_of(const GraphSpec& spec) { return spec.nodes_; }

  const Shape& input_shape() const { return nodes_.front().shape; }
  const Shape& output_shape() const { return output_; }
  const GraphTypes& types() const { return types_; }

  /// Without a final softmax or log-softmax of the whole output. That changes no prediction, and tightens margins.
  /// A runtime's softmax may round a tiny lead away, so where rounding counts the logits get room for that.
  GraphSpec without_softmax() const {
    using namespace detail;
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
  std::vector<detail::SpecNode> nodes_;
  Shape output_;
  GraphTypes types_;
};

}  // namespace deept
