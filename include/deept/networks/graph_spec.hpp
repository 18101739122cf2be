#pragma once

#include <memory>
#include <variant>
#include <vector>

#include <deept/transformers/activation.hpp>
#include <deept/transformers/layer_norm.hpp>
#include <deept/transformers/mask.hpp>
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

}  // namespace op

using Operation = std::variant<op::Input, op::Constant, op::Gather, op::Add, op::Shift, op::Scale, op::Linear, op::Mean,
                               op::Convolve, op::Activate, op::Function, op::MaxPool, op::Product, op::MatMul,
                               op::Softmax, op::LogSoftmax, op::Norm, op::Attend>;

/// How far a weight may be from the network's own, as a share of its size. The spare in `sum_error` pays for it.
inline constexpr double weight_error = 0x1p-49;

template <class Weight>
struct GraphNode {
  Operation operation;
  std::vector<Index> operands;  ///< earlier nodes
  Shape shape;
  Weight weight = {};

  /// The operation if it is an `Op`, and otherwise null.
  template <class Op>
  const Op* as() const {
    return std::get_if<Op>(&operation);
  }
  template <class... Ops>
  bool is() const {
    return (std::holds_alternative<Ops>(operation) || ...);
  }
  bool is_affine() const {
    return is<op::Input, op::Constant, op::Gather, op::Add, op::Shift, op::Scale, op::Linear, op::Mean, op::Convolve>();
  }
  bool is_relu() const { return is<op::Activate>() && as<op::Activate>()->kind == Activation::relu; }
};

using Numbers = std::shared_ptr<const std::vector<double>>;
using SpecNode = GraphNode<Numbers>;

}  // namespace detail

/// An operator graph with one input and one output, on no backend yet. `read_onnx` makes one, and a `Graph` runs it.
class GraphSpec {
 public:
  // For the library's own importer. The last node is the output, and needs all but the first.
  GraphSpec(std::vector<detail::SpecNode> nodes, Shape output) : nodes_(std::move(nodes)), output_(std::move(output)) {}
  friend const std::vector<detail::SpecNode>& nodes_of(const GraphSpec& spec) { return spec.nodes_; }

  const Shape& input_shape() const { return nodes_.front().shape; }
  const Shape& output_shape() const { return output_; }

  /// Without a final softmax or log-softmax of the whole output. That changes no prediction, and tightens margins.
  GraphSpec without_softmax() const {
    const detail::SpecNode& last = nodes_.back();
    if (!last.is<detail::op::Softmax, detail::op::LogSoftmax>() || last.shape.rows() > 1) return *this;
    return {{nodes_.begin(), nodes_.end() - 1}, output_};
  }

 private:
  std::vector<detail::SpecNode> nodes_;
  Shape output_;
};

}  // namespace deept
