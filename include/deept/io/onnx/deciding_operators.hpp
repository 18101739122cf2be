#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include <deept/io/onnx/constant_operators.hpp>
#include <deept/transformers/common/curves.hpp>

// The operators whose results jump: comparisons, whole parts, choices, casts and quantisation. On constants they are
// worked out at once. A boolean or an integer that depends on the input is a value like any other.

namespace deept::detail::importing::operators {

inline bool takes_constants(const Call& call) {
  for (Index i = 0; i < call.count(); ++i) {
    if (call.has(i) && !call[i].is_constant()) return false;
  }
  return true;
}

/// Arithmetic on a boolean or an integer, which must not be that type's own.
inline Value as_real(const Value& x) { return with_type(x, data_type::float64); }

/// 1 where `a > b`, and 0 elsewhere.
inline Value above(Builder& graph, const Value& a, const Value& b) {
  return applied(graph, op::Curve{op::Curve::step}, difference(graph, as_real(a), as_real(b)));
}

/// A comparison is what it gives for equal operands, and changes by a step on either side.
template <class Compare>
Value compare(Call& call) {
  if (takes_constants(call)) return decided(call, 1, data_type::boolean, Compare{});
  Builder& graph = call.graph;
  const double at_tie = Compare{}(0, 0) ? 1 : 0;
  Value result = scalar(at_tie, data_type::float64);
  for (const Index larger : {0, 1}) {
    const double change = (Compare{}(1 - larger, larger) ? 1 : 0) - at_tie;
    if (change != 0)
      result = sum(graph, product(graph, above(graph, call[larger], call[1 - larger]), scalar(change)), result);
  }
  return with_type(result, data_type::boolean);
}

/// On 0 and 1, `and` is `relu(a + b - 1)`, and the others follow from it.
template <class Connect>
Value logical(Call& call) {
  if (takes_constants(call)) return decided(call, 1, data_type::boolean, Connect{});
  Builder& graph = call.graph;
  require(call[0].type == data_type::boolean && call[1].type == data_type::boolean, "the inputs must hold booleans");
  const double for_one = Connect{}(true, false) ? 1 : 0, for_both = Connect{}(true, true) ? 1 : 0;
  const Value count = sum(graph, as_real(call[0]), as_real(call[1])),
              both = rectified(graph, sum(graph, count, scalar(-1)));
  return with_type(
      sum(graph, product(graph, count, scalar(for_one)), product(graph, both, scalar(for_both - 2 * for_one))),
      data_type::boolean);
}

inline Value logical_not(Call& call) {
  if (takes_constants(call)) return decided(call, 0, data_type::boolean, [](double x, double) { return x == 0; });
  require(call[0].type == data_type::boolean, "the input must hold booleans");
  return with_type(difference(call.graph, scalar(1), as_real(call[0])), data_type::boolean);
}

inline Value stepped(Builder& graph, op::Curve::Kind kind, const Value& x) {
  if (!x.is_constant()) return applied(graph, op::Curve{kind}, x);
  return {x.dims, x.type, graph.numbers(x.size(), [&](Index e) { return staircase_at(kind, x[e]); })};
}

template <op::Curve::Kind kind>
Value staircase(Call& call) {
  return stepped(call.graph, kind, call[0]);
}

inline Value ceil(Call& call) {
  return negated(call.graph, stepped(call.graph, op::Curve::floor, negated(call.graph, call[0])));
}

inline Value where(Call& call) {
  Builder& graph = call.graph;
  require(call[0].type == data_type::boolean, "the condition must hold booleans");
  if (call[0].is_constant()) return chosen(graph, call[0], call[1], call[2]);
  const Value y{common_dims(call[0].dims, common_dims(call[1].dims, call[2].dims)), call[1].type};
  std::vector<Index> operands;
  for (Index i = 0; i < 3; ++i) operands.push_back(node_of(graph, expanded(graph, call[i], y.dims)));
  return y.from(graph.add(op::Select{}, operands, y.shape()));
}

/// Between real types a cast changes nothing over the real numbers. The importer adds the rounding where it counts.
inline Value cast_to(Call& call, Index to) {
  call.ignore("saturate");
  call.ignore("round_mode");
  const int type = static_cast<int>(std::clamp<Index>(to, 0, 1000));
  format_of(type);  // throws for a type that is not supported
  const Value& x = call[0];
  if (is_real(type)) return with_type(x, type);
  if (x.is_constant()) {
    return decided(call, 0, type, [&](double number, double) {
      if (type == data_type::boolean) return number != 0 ? 1.0 : 0.0;
      require(fits(std::trunc(number), type), number, " does not fit its new type");
      return std::trunc(number);
    });
  }
  if (x.type == data_type::boolean || x.type == type || (type == data_type::int64 && !is_real(x.type)))
    return with_type(x, type);
  require(type == data_type::boolean, "a value that depends on the network's input may not fit that type");
  return with_type(sum(call.graph, above(call.graph, x, scalar(0)), above(call.graph, scalar(0), x)), type);
}

/// The index of the largest entry if `sign` is 1, and of the least if it is -1.
template <int sign>
Value arg_extreme(Call& call) {
  Builder& graph = call.graph;
  const Index axis = axis_of(call.integer("axis", 0), call[0].rank());
  Dims order = all_axes(call[0].rank());
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  Value y{call[0].dims, data_type::int64};
  require(std::exchange(y.dims[axis], 1) > 0, "the axis is empty");
  if (call.integer("keepdims", 1) == 0) y.dims.erase(y.dims.begin() + axis);
  const Value scores = transposed(graph, product(graph, as_real(call[0]), scalar(sign)), order);
  return y.from(
      graph.add(op::ArgMax{call.integer("select_last_index", 0) != 0}, {node_of(graph, scores)}, {y.size(), 1}));
}

/// Input `i` of a quantisation, shaped to broadcast to input 0.
inline Value quantisation_parameter(Call& call, Index i) {
  call.expect("block_size", 0);
  const Index axis = call.integer("axis", 1);
  if (!call.has(i)) return scalar(0);
  const Value& parameter = call.constant(i);
  if (parameter.size() == 1) return reshaped(parameter, {});
  Dims dims(call[0].rank() - axis_of(axis, call[0].rank()), 1);
  dims[0] = call[0].dims[axis_of(axis, call[0].rank())];
  return reshaped(parameter, dims);
}

inline Value quantise(Call& call) {
  Builder& graph = call.graph;
  call.ignore("saturate");  // of float8 alone
  const Index stated = call.integer("output_dtype", 0);
  const int type = call.has(2) ? call[2].type : stated == 0 ? data_type::uint8 : static_cast<int>(stated);
  const NumberFormat format = format_of(type);
  require(!is_real(type) && format.width <= 2, "only integers of 8 or 16 bits are supported");
  const double count = std::ldexp(1, 8 * static_cast<int>(format.width));
  const double least = format.kind == NumberFormat::Kind::signed_integer ? -count / 2 : 0;
  const Value scale = quantisation_parameter(call, 1);
  const FloatFormat runtime(float_type_of(call[0].type));
  const auto as_runtime = [&](Rounded x, Rounded step) { return Rounded{runtime.nearest(x.number / step.number)}; };
  const auto of_weights = folded(graph, call[0], scale, as_runtime);
  const Value steps = stepped(graph, op::Curve::round, of_weights ? *of_weights : quotient(graph, call[0], scale));
  return with_type(
      clamped(graph, sum(graph, steps, as_real(quantisation_parameter(call, 2))), least, least + count - 1), type);
}

inline Value dequantise(Call& call) {
  Builder& graph = call.graph;
  call.expect("output_dtype", 0);
  require(!is_real(call[0].type), "only integers are supported");
  const Value steps = difference(graph, as_real(call[0]), as_real(quantisation_parameter(call, 2)));
  return with_type(product(graph, steps, quantisation_parameter(call, 1)), call[1].type);
}

}  // namespace deept::detail::importing::operators
