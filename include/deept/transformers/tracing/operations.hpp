#pragma once

#include <concepts>
#include <variant>
#include <vector>

#include <deept/backend/rounding/interval.hpp>
#include <deept/backend/rounding/runtime_error.hpp>
#include <deept/transformers/kinds.hpp>
#include <deept/transformers/window.hpp>

namespace deept::detail {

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
/// The less common functions of one entry, which share one kernel.
struct Curve {
  enum Kind { sin, cos, atan, log, softplus, mish, elu, power, sign, floor, round, step };
  Kind kind;
  double exponent = 0;  ///< of a power

  DEEPT_HD bool is_staircase() const { return kind >= sign; }
};
/// The second operand where the first is over a half, and the third elsewhere.
struct Select {};
/// For each run of the operand, the index of its largest entry.
struct ArgMax {
  bool last_of_ties = false;
};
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
/// `layer_norm`. Its parts are its gain and then its bias, as far as it has them.
struct Norm {
  LayerNormKind kind;
  double epsilon;
  bool reads_region = false;  ///< nothing else holds the input's symbols, so it may give the input new ones
};
/// `attend`, on queries, keys and values. A part is a linear layer that the values pass first.
struct Attend {
  Index heads;
  Index tokens;
  Mask mask;
};
/// How large each entry of the operand can be, as a point. From it a graph works out the terms of a `Round`.
struct Size {};
/// The first operand as a runtime may have rounded it. A second bounds the sum of the absolute values of its terms.
using Round = RuntimeError;

/// `concatenate`, on operands of these shapes.
struct Join {
  std::vector<Shape> operands;
  Index axis;
};
/// The operand, which the steps before it keep within `range`.
struct Limited {
  Interval range;
};
/// `reduce_symbols`.
struct Reduce {
  bool for_attention = false;  ///< as `reduced_for_attention`
};

// Only a trace makes these three.

/// A zonotope that the network made without its input.
struct Given {};
/// A `CustomStep`.
struct Custom {
  Shape operand;
  bool entrywise;  ///< it applies one function to each entry
};
/// `allow_rounding`.
struct AllowRounding {
  double size;
};

// Only a pass makes these.

/// GELU, and then the weight as in `Linear`.
struct GeluLinear {
  Activate gelu;
};
/// The activation of the first operand times the second, and then the weight as in `Linear`.
struct GatedLinear {
  Activate gate;
};
/// `with_rows_compressed`.
struct Compress {
  bool takes_input;
};
/// `with_rows_expanded`.
struct Expand {};
/// The operand without its symbols and its history, which intervals replace.
struct Forget {};
/// The first operand, plus its part, a linear layer, of the second.
struct AddLinear {};
/// `feed_forward_between_norms`. Its parts are the first norm, the two linear layers and the second norm.
struct PostponedNorm {};

/// What a message calls a step.
template <class Op>
const char* description(const Op&) {
  if (std::same_as<Op, Input>) return "the input";
  if (std::same_as<Op, Attend>) return "the attention";
  if (std::same_as<Op, Norm> || std::same_as<Op, PostponedNorm>) return "a norm";
  if (std::same_as<Op, Softmax> || std::same_as<Op, LogSoftmax>) return "a softmax";
  if (std::same_as<Op, Product> || std::same_as<Op, MatMul>) return "a product";
  if (std::same_as<Op, Activate> || std::same_as<Op, GeluLinear> || std::same_as<Op, GatedLinear>)
    return "an activation";
  if (std::same_as<Op, Function> || std::same_as<Op, Curve> || std::same_as<Op, Custom>) return "a function";
  return std::same_as<Op, Round> ? "a rounding" : "a linear step";
}

}  // namespace op

using Operation =
    std::variant<op::Input, op::Constant, op::Gather, op::Add, op::Shift, op::Scale, op::Linear, op::Mean, op::Convolve,
                 op::Activate, op::Function, op::Curve, op::Select, op::ArgMax, op::MaxPool, op::Product, op::MatMul,
                 op::Softmax, op::LogSoftmax, op::Norm, op::Attend, op::Size, op::Round, op::Join, op::Limited,
                 op::Reduce, op::Given, op::Custom, op::AllowRounding, op::GeluLinear, op::GatedLinear, op::Compress,
                 op::Expand, op::Forget, op::AddLinear, op::PostponedNorm>;

}  // namespace deept::detail
