#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include <deept/io/onnx/call.hpp>
#include <deept/transformers/common/einsum_plan.hpp>

// The operators of dense layers, activations, norms and attention.

namespace deept::detail::importing::operators {

inline Value gemm(Call& call) {
  Builder& graph = call.graph;
  require(call[1].rank() == 2, "the second factor needs two axes, but has shape ", format(call[1].dims));
  const Value a = call.integer("transA", 0) != 0 && call[0].rank() > 1 ? swapped(graph, call[0], -2, -1) : call[0];
  const bool is_flipped = call.integer("transB", 0) != 0;
  Value y = is_flipped && call[1].is_constant()
                ? times_rows(graph, a, call[1])
                : matrix_product(graph, a, is_flipped ? swapped(graph, call[1], 0, 1) : call[1]);
  y = product(graph, y, scalar(call.real("alpha", 1)));
  const double beta = call.real("beta", 1);
  if (!call.has(2) || beta == 0) return y;
  return sum(graph, y, expanded(graph, product(graph, call[2], scalar(beta)), y.dims));
}

inline Value dropout(Call& call) {
  call.ignore("ratio");
  call.ignore("seed");
  require(!call.has(2) || call.number(2) == 0, "the model was exported in training mode");
  return call[0];
}

inline Value gelu(Call& call) {
  const std::string form = call.text("approximate", "none");
  require(form == "none" || form == "tanh", "approximation ", excerpt(form), " is not supported");
  return applied(call.graph, op::Activate{form == "tanh" ? Activation::gelu_tanh : Activation::gelu}, call[0]);
}

/// `x` where it is positive, and `alpha (exp(x) - 1)` elsewhere.
inline Value exponential_unit(Builder& graph, const Value& x, double alpha) {
  Value smooth = applied(graph, op::Curve{op::Curve::elu}, x);
  if (alpha == 1) return smooth;
  const Value above = rectified(graph, x);
  return sum(graph, above, product(graph, difference(graph, smooth, above), scalar(alpha)));
}

inline Value selu(Call& call) {
  const Value unit = exponential_unit(call.graph, call[0], call.real("alpha", 1.67326319217681884765625));
  return product(call.graph, unit, scalar(call.real("gamma", 1.05070102214813232421875)));
}

inline Value einsum(Call& call) {
  Builder& graph = call.graph;
  std::vector<Dims> shapes;
  for (Index i = 0; i < call.count(); ++i) shapes.push_back(call[i].dims);
  const EinsumPlan plan(call.text("equation", ""), shapes);
  const auto arranged = [&](const Value& x, const EinsumPlan::Arrangement& how) {
    return strided(graph, x, how.extents, how.strides);
  };
  const Value a = reshaped(arranged(call[0], plan.operands[0]), {plan.batches, plan.rows, plan.depth});
  const Value b = arranged(call.has(1) ? call[1] : scalar(1, a.type), plan.operands[1]);
  return arranged(matrix_product(graph, a, reshaped(b, {plan.batches, plan.depth, plan.columns})), plan.result);
}

inline Value clip(Call& call) {
  Value x = call[0];
  for (const double sign : {1, -1}) {
    const Index input = sign > 0 ? 1 : 2;
    const Value limit =
        call.has(input) ? call[input] : scalar(call.real(sign > 0 ? "min" : "max", -sign * infinity<double>));
    // Exporters write the end of float32 for no limit.
    if (x.type == data_type::float64 || !limit.is_constant() ||
        !all_equal(*limit.numbers, -sign * std::numeric_limits<float>::max()))
      x = extreme(call.graph, x, limit, sign);
  }
  return x;
}

/// `slope x + offset`, held between 0 and 1.
inline Value ramp(Builder& graph, const Value& x, const Value& slope, double offset) {
  return extreme(graph, rectified(graph, sum(graph, product(graph, x, slope), scalar(offset))), scalar(1), -1);
}

inline Value hard_sigmoid(Call& call) {
  return ramp(call.graph, call[0], scalar(call.real("alpha", 0.2F)), call.real("beta", 0.5));
}

inline Value hard_swish(Call& call) {
  return product(call.graph, call[0], ramp(call.graph, call[0], reciprocal(call.graph, scalar(6)), 0.5));
}

/// `operation` on each run of `x` from axis `first` on.
inline Value on_last_axes(Builder& graph, const Operation& operation, const Value& x, Index first) {
  const Value rows = reshaped(x, {size_of(x.dims, 0, first), size_of(x.dims, first, x.rank())});
  return reshaped(applied(graph, operation, rows), x.dims);
}

template <class Op>
Value softmax(Call& call) {
  const Index axis = axis_of(call.integer("axis", call.opset < 13 ? 1 : -1), call[0].rank());
  if (call.opset < 13) return on_last_axes(call.graph, Op{}, call[0], axis);
  return swapped(call.graph, applied(call.graph, Op{}, swapped(call.graph, call[0], axis, -1)), axis, -1);
}

enum class Reduction { sum, mean, largest, least, length, product };

inline Value reduced_rows(Builder& graph, const Value& rows, Reduction kind) {
  const Index count = rows.dims[0], length = rows.dims[1];
  const Value result{{count, 1}, rows.type};
  if (kind == Reduction::length) return root(graph, reduced_rows(graph, power(graph, rows, 2), Reduction::sum));
  if (kind == Reduction::least) return negated(graph, reduced_rows(graph, negated(graph, rows), Reduction::largest));
  if (rows.is_constant() && length > 0) {  // such as the length of a mask
    Value total = picked(graph, rows, 1, {0});
    for (Index k = 1; k < length && total.is_constant(); ++k) {
      const Value next = picked(graph, rows, 1, {k});
      total = kind == Reduction::largest   ? extreme(graph, total, next, 1)
              : kind == Reduction::product ? product(graph, total, next)
                                           : sum(graph, total, next);
    }
    if (total.is_constant())
      return kind == Reduction::mean ? quotient(graph, total, scalar(static_cast<double>(length))) : total;
  }
  require(kind != Reduction::product, "it is supported only for constants, such as shapes");
  if (kind == Reduction::sum) return times_rows(graph, rows, expanded(graph, scalar(1), {1, length}));
  if (kind == Reduction::largest) return largest_in_rows(graph, rows);
  return result.from(graph.add(op::Mean{}, {node_of(graph, rows)}, result.shape()));
}

/// Reduces `x` along some of its axes, whose extents become 1 if they are kept.
inline Value reduced_along(Builder& graph, const Value& x, const Dims& axes, Reduction kind, bool keeps) {
  Dims order = all_axes(x.rank()), dims;
  const auto stays = [&](Index axis) { return std::count(axes.begin(), axes.end(), axis) == 0; };
  for (const Index axis : order) {
    if (keeps || stays(axis)) dims.push_back(stays(axis) ? x.dims[axis] : 1);
  }
  std::stable_partition(order.begin(), order.end(), stays);
  const Value sorted = transposed(graph, x, order);
  const Value rows = reshaped(sorted, {size_of(dims), size_of(sorted.dims, x.rank() - std::ssize(axes), x.rank())});
  return reshaped(reduced_rows(graph, rows, kind), dims);
}

template <Reduction kind>
Value reduce(Call& call) {
  Dims axes = axes_of(call.list("axes", 1).value_or(Dims()), call[0].rank());
  if (call.integer("noop_with_empty_axes", 0) == 0 && axes.empty()) axes = all_axes(call[0].rank());
  return reduced_along(call.graph, call[0], axes, kind, call.integer("keepdims", 1) != 0);
}

template <Reduction kind>
Value global_pool(Call& call) {
  require(call[0].rank() > 2, "the input needs three axes or more");
  const Dims all = all_axes(call[0].rank());
  return reduced_along(call.graph, call[0], {all.begin() + 2, all.end()}, kind, true);
}

/// Input `i`, with one number for each channel of input 0, shaped to broadcast to it.
inline Value per_channel(const Call& call, Index i) {
  require(call[0].rank() >= 2, "the input needs two axes or more");
  Dims dims(call[0].rank() - 1, 1);
  dims[0] = call[0].dims[1];
  return reshaped(call[i], dims);
}

inline double epsilon_of(Call& call) {
  call.ignore("stash_type");
  const double epsilon = call.real("epsilon", 1e-5F);
  require(epsilon > 0 && is_finite(epsilon), "epsilon must be positive, but is ", epsilon);
  return epsilon;
}

inline Value batch_norm(Call& call) {
  Builder& graph = call.graph;
  call.ignore("momentum");
  call.expect("spatial", 1);
  require(call.integer("training_mode", 0) == 0 && call.outputs() == 1, "the model was exported in training mode");
  const Value deviation = root(graph, sum(graph, per_channel(call, 4), scalar(call.real("epsilon", 1e-5F))));
  const Value gain = quotient(graph, per_channel(call, 1), deviation);
  return sum(graph, product(graph, difference(graph, call[0], per_channel(call, 3)), gain), per_channel(call, 2));
}

template <LayerNormKind kind>
Value layer_norm(Call& call) {
  Builder& graph = call.graph;
  const Index axis = axis_of(call.integer("axis", -1), call[0].rank());
  const Value y = product(graph, on_last_axes(graph, op::Norm{kind, epsilon_of(call)}, call[0], axis), call[1]);
  return call.has(2) ? sum(graph, y, call[2]) : y;
}

/// Normalises each of `groups` runs of channels. The weight and bias are for each channel, or else for each group.
inline Value group_norm(Call& call, Index groups, bool by_channel = true) {
  const Value& x = call[0];
  require(x.rank() >= 2 && groups > 0 && x.dims[1] % groups == 0, "shape ", format(x.dims), " does not split into ",
          groups, " groups");
  const Value rows = reshaped(x, {x.dims[0], groups, size_of(x.dims, 1, x.rank()) / groups});
  Value y = applied(call.graph, op::Norm{LayerNormKind::mean_and_variance, epsilon_of(call)}, rows);
  if (by_channel) y = reshaped(y, x.dims);
  const auto spread = [&](Index i) { return by_channel ? per_channel(call, i) : reshaped(call[i], {groups, 1}); };
  return reshaped(sum(call.graph, product(call.graph, y, spread(1)), spread(2)), x.dims);
}

/// The operator of opset 23, written out in the pieces that `find_attention` joins.
inline Value attention(Call& call) {
  Builder& graph = call.graph;
  for (Index i = 4; i < call.count(); ++i) require(!call.has(i), "caches of keys and values are not supported");
  require(call.real("softcap", 0) == 0, "softcap is not supported");
  call.ignore("qk_matmul_output_mode");
  call.ignore("softmax_precision");
  const auto by_head = [&](const Value& x, const char* count) {
    const Index heads = call.integer(count, 0);
    require(x.rank() == 4 || (x.rank() == 3 && heads > 0), "shape ", format(x.dims), " has no heads");
    return x.rank() == 4 ? x : swapped(graph, reshaped(x, {x.dims[0], x.dims[1], heads, x.dims[2] / heads}), 1, 2);
  };
  const Value q = by_head(call[0], "q_num_heads");
  const auto for_each_head = [&](const Value& given) {  // several heads may share keys and values
    const Value x = by_head(given, "kv_num_heads");
    require(x.dims[1] > 0 && q.dims[1] % x.dims[1] == 0, "the numbers of heads do not match");
    const Ids picks = graph.ids(q.dims[1], [&](Index head) { return head / (q.dims[1] / x.dims[1]); });
    return picked(graph, x, 1, {picks.begin(), picks.end()});
  };
  Value scores = matrix_product(graph, q, swapped(graph, for_each_head(call[1]), 2, 3));
  scores = call.attribute<double>("scale") != nullptr
               ? product(graph, scores, scalar(call.real("scale", 1)))
               : quotient(graph, scores, root(graph, scalar(static_cast<double>(q.dims[3]))));
  const Index queries = scores.dims[2], tokens = scores.dims[3];
  const auto hide = [&](const Value& shown) {
    scores = sum(graph, scores, chosen(graph, shown, scalar(0), scalar(-infinity<double>)));
  };
  if (call.has(3)) {
    require(call[3].rank() > 0 && call[3].dims.back() == tokens, "the mask needs a column for each token");
    if (is_real(call[3].type)) scores = sum(graph, scores, call[3]);
    if (!is_real(call[3].type)) hide(call.constant(3));
  }
  if (call.integer("is_causal", 0) != 0) {
    const auto is_past = [&](Index e) { return e % tokens <= e / tokens ? 1 : 0; };
    hide({{queries, tokens}, data_type::boolean, graph.numbers(queries * tokens, is_past)});
  }
  const Value weights = applied(graph, op::Softmax{}, scores);
  const Value y = matrix_product(graph, weights, for_each_head(call[2]));
  return call[0].rank() == 4 ? y : reshaped(swapped(graph, y, 1, 2), {y.dims[0], queries, y.dims[1] * y.dims[3]});
}

}  // namespace deept::detail::importing::operators
