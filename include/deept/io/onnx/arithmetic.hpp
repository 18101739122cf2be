#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include <deept/backend/rounding/interval.hpp>
#include <deept/io/onnx/value.hpp>

// Arithmetic on values, with broadcasting. Constants are folded as long as that stays within `weight_error` of the real
// result. Past that they become nodes, whose rounding the transformers account for.

namespace deept::detail::importing {

/// A number, and a bound on its error as a share of it.
struct Rounded {
  double number;
  double error = 0;
};

/// The result of one operation on operands whose errors move it by `inherited`. An inexact one is charged twice the
/// unit roundoff, which also pays for products of errors.
inline Rounded rounded(double result, double inherited, bool exact) {
  if (!exact && !std::isnormal(result)) return {result, infinity<double>};
  return {result, inherited + (exact ? 0 : epsilon<double>)};
}

inline Rounded rounded_sum(Rounded a, Rounded b) {
  const double sum = a.number + b.number;
  if (std::isinf(a.number) || std::isinf(b.number)) return {sum};  // a mask
  const double moved = std::abs(a.number) * a.error + std::abs(b.number) * b.error;
  return rounded(sum, moved > 0 ? moved / std::abs(sum) : 0, is_exact_sum(a.number, b.number, sum));
}

inline Rounded rounded_product(Rounded a, Rounded b) {
  const double product = a.number * b.number;
  if (std::isinf(a.number) || std::isinf(b.number)) return {product};
  return rounded(product, a.error + b.error, is_exact_product(a.number, b.number, product));
}

inline Rounded rounded_quotient(Rounded a, Rounded b) {
  require(b.number != 0, "a constant is divided by zero");
  const double quotient = a.number / b.number;
  return rounded(quotient, a.error + b.error,
                 a.number == 0 || (quotient != 0 && is_exact_product(quotient, b.number, a.number)));
}

/// `f` of each pair of entries, unless an operand is not constant or too much would be lost.
template <class F>
std::optional<Value> folded(Builder& graph, const Value& a, const Value& b, F f) {
  if (!a.is_constant() || !b.is_constant()) return std::nullopt;
  Value result{common_dims(a.dims, b.dims), a.type};
  const Value left = expanded(graph, a, result.dims), right = expanded(graph, b, result.dims);
  result.numbers = graph.numbers(result.size(), [&](Index e) {
    const Rounded each = f(Rounded{left[e], a.error}, Rounded{right[e], b.error});
    require(!std::isnan(each.number), "arithmetic on constants gives NaN");
    result.error = std::max(result.error, each.error);
    return each.number;
  });
  require(is_real(result.type) || result.error == 0, "arithmetic on integers passes 2^53");
  return result.error <= weight_error ? std::optional(result) : std::nullopt;
}

inline Value sum(Builder& graph, Value a, Value b) {
  if (const auto constant = folded(graph, a, b, rounded_sum)) return *constant;
  if (a.is_constant()) std::swap(a, b);
  const Dims dims = common_dims(a.dims, b.dims);
  a = expanded(graph, a, dims);
  b = expanded(graph, b, dims);
  const Index x = node_of(graph, a);
  return a.from(b.is_constant() ? graph.shift(x, b.numbers, a.shape(), b.error == 0)
                                : graph.add(op::Add{}, {x, b.node}, a.shape()));
}

inline Value product(Builder& graph, Value a, Value b) {
  if (const auto constant = folded(graph, a, b, rounded_product)) return *constant;
  if (a.is_constant()) std::swap(a, b);
  const Dims dims = common_dims(a.dims, b.dims);
  a = expanded(graph, a, dims);
  b = expanded(graph, b, dims);
  const Index x = node_of(graph, a);
  if (b.is_constant()) return a.from(graph.scale(x, b.numbers, a.shape(), b.error == 0));
  return a.from(graph.add(op::Product{}, {x, b.node}, a.shape()));
}

inline Value negated(Builder& graph, const Value& x) { return product(graph, x, scalar(-1, x.type)); }

inline Value difference(Builder& graph, const Value& a, const Value& b) { return sum(graph, a, negated(graph, b)); }

inline Value reciprocal(Builder& graph, const Value& x) {
  if (const auto constant = folded(graph, scalar(1, x.type), x, rounded_quotient)) return *constant;
  return applied(graph, op::Function::reciprocal, x);
}

inline Value quotient(Builder& graph, const Value& a, const Value& b) {
  const auto divide = [&](Rounded dividend, Rounded divisor) {
    if (!is_real(a.type) && divisor.number != 0) dividend.number -= std::fmod(dividend.number, divisor.number);
    return rounded_quotient(dividend, divisor);
  };
  if (const auto constant = folded(graph, a, b, divide)) return *constant;
  return product(graph, a, reciprocal(graph, b));
}

inline Value root(Builder& graph, const Value& x) {
  const auto constant = folded(graph, x, scalar(0), [](Rounded a, Rounded) {
    const double result = std::sqrt(a.number);
    return rounded(result, a.error / 2, is_exact_product(result, result, a.number));
  });
  return constant ? *constant : applied(graph, op::Function::sqrt, x);
}

inline Value power(Builder& graph, const Value& x, double exponent) {
  constexpr double largest_exponent = 64;
  require(exponent != 0 && std::abs(exponent) <= largest_exponent, "an exponent must be up to ", largest_exponent,
          " in size, and not 0, but is ", exponent);
  if (exponent == 0.5) return root(graph, x);
  if (exponent != std::floor(exponent) && exponent != -0.5)
    return applied(graph, op::Curve{op::Curve::power, exponent}, x);
  if (exponent < 0) return reciprocal(graph, power(graph, x, -exponent));
  if (exponent == 1) return x;
  const Value half = power(graph, x, std::floor(exponent / 2)), even = product(graph, half, half);
  return std::fmod(exponent, 2) == 0 ? even : product(graph, even, x);
}

inline Value rectified(Builder& graph, Value x) {
  if (!x.is_constant()) return applied(graph, op::Activate{Activation::relu}, x);
  x.numbers = graph.numbers(x.size(), [&](Index e) { return std::max(x[e], 0.0); });
  return x;
}

/// The largest entry in each row of a matrix, as a column.
inline Value largest_in_rows(Builder& graph, const Value& rows) {
  const Value result{{rows.dims[0], 1}, rows.type};
  return result.from(graph.add(op::MaxPool{rows.shape(), {{rows.dims[1]}}}, {node_of(graph, rows)}, result.shape()));
}

/// The larger of the two if `sign` is 1, and the smaller if it is -1.
inline Value extreme(Builder& graph, Value a, Value b, double sign) {
  const auto constant = folded(graph, a, b, [&](Rounded first, Rounded second) {
    return Rounded{sign * std::max(sign * first.number, sign * second.number), std::max(first.error, second.error)};
  });
  if (constant) return *constant;
  if (a.is_constant()) std::swap(a, b);
  if (b.is_constant()) {
    const auto is_open = [&](double limit) { return sign * limit == -infinity<double>; };
    a = expanded(graph, a, common_dims(a.dims, b.dims));
    if (std::all_of(b.numbers->begin(), b.numbers->end(), is_open)) return a;
    if (sign > 0 && all_equal(*b.numbers, 0)) return rectified(graph, a);
  }
  const Dims dims = common_dims(a.dims, b.dims);
  const auto in_column = [&](const Value& x, const Dims& picks) {
    const Value column = reshaped(expanded(graph, product(graph, x, scalar(sign, x.type)), dims), {size_of(dims), 1});
    return picked(graph, column, 1, picks);
  };
  const Value first = in_column(a, {0, -1}), pairs = sum(graph, first, in_column(b, {-1, 0}));
  return product(graph, reshaped(largest_in_rows(graph, pairs), dims), scalar(sign));
}

/// `x` where it is positive, and `slope x` elsewhere.
inline Value leaky(Builder& graph, const Value& x, const Value& slope) {
  const Value above = rectified(graph, x);
  return sum(graph, above, product(graph, difference(graph, x, above), slope));
}

inline Value absolute_value(Builder& graph, const Value& x) {
  const Value y = leaky(graph, x, scalar(-1));
  return y.is_constant() ? y : applied(graph, op::Limited{{0, infinity<double>}}, y);
}

/// `a` where the constant `condition` holds, and `b` elsewhere.
inline Value chosen(Builder& graph, const Value& condition, const Value& a, const Value& b) {
  const Dims dims = common_dims(condition.dims, common_dims(a.dims, b.dims));
  const Value holds = expanded(graph, condition, dims);
  if (all_equal(*holds.numbers, 1)) return expanded(graph, a, dims);
  if (all_equal(*holds.numbers, 0)) return expanded(graph, b, dims);
  const auto only_where = [&](const Value& x, double wanted) {
    Value part = expanded(graph, x, dims);
    const Numbers kept = graph.numbers(part.size(), [&](Index e) {
      return holds[e] != wanted ? 0 : part.is_constant() ? part[e] : 1;
    });
    if (!part.is_constant()) return part.from(graph.scale(part.node, kept, part.shape(), true));
    part.numbers = kept;
    return part;
  };
  const Value first = only_where(a, 1);
  return sum(graph, first, only_where(b, 0));
}

/// `parts`, which agree off `axis`, one after another along it.
inline Value concatenated(Builder& graph, const std::vector<Value>& parts, Index axis) {
  Index total = 0, start = 0;
  for (const Value& part : parts) {
    Dims dims = part.dims;
    if (part.rank() == parts[0].rank()) total += std::exchange(dims[axis], parts[0].dims[axis]);
    require(dims == parts[0].dims, "shapes ", format(parts[0].dims), " and ", format(part.dims), " differ off axis ",
            axis);
  }
  std::optional<Value> joined;
  for (const Value& part : parts) {
    const Index size = part.dims[axis];
    const Ids picks =
        graph.ids(size_of({total}), [&](Index k) { return start <= k && k < start + size ? k - start : -1; });
    const Value placed = picked(graph, part, axis, {picks.begin(), picks.end()});
    joined = joined ? sum(graph, *joined, placed) : placed;
    start += size;
  }
  return *joined;
}

/// `x`, held between two numbers.
inline Value clamped(Builder& graph, const Value& x, double least, double most) {
  return extreme(graph, extreme(graph, x, scalar(least, x.type), 1), scalar(most, x.type), -1);
}

/// Each row of `x` times the constant matrix `weight`, which is `outputs x inputs`.
/// If it `is_flipped`, the matrix is stored the other way round.
inline Value times_rows(Builder& graph, const Value& x, const Value& weight, bool is_flipped = false) {
  const Index inputs = weight.dims[is_flipped ? 0 : 1];
  if (x.rank() == 0 || x.dims.back() != inputs)
    raise<ArgumentError>("rows of shape ", format(x.dims), " do not suit a matrix for ", inputs, " inputs");
  require(weight.size() > 0, "a matrix is empty");
  Value y{x.dims, x.type};
  y.dims.back() = weight.dims[is_flipped ? 1 : 0];
  const bool is_stored = weight.stored && weight.stored->numbers() == weight.numbers;
  const SharedMatrix matrix{is_stored ? weight.stored : std::make_shared<const SharedWeights>(weight.numbers),
                            is_flipped ? inputs : 1};
  return y.from(graph.linear(node_of(graph, x), matrix, y.shape(), weight.error == 0));
}

/// NumPy's `matmul`.
inline Value matrix_product(Builder& graph, const Value& a, const Value& b) {
  require(a.rank() > 0 && b.rank() > 0, "a matrix product cannot take a scalar");
  if (a.rank() == 1 || b.rank() == 1) {
    Value y = matrix_product(graph, a.rank() > 1 ? a : reshaped(a, {1, a.size()}),
                             b.rank() > 1 ? b : reshaped(b, {b.size(), 1}));
    if (a.rank() == 1) y.dims.erase(y.dims.end() - 2);
    if (b.rank() == 1) y.dims.pop_back();
    return y;
  }
  const Index rows = a.dims.end()[-2], depth = a.dims.back(), columns = b.dims.back();
  if (b.dims.end()[-2] != depth)
    raise<ArgumentError>("shapes ", format(a.dims), " and ", format(b.dims), " do not match");
  const Dims batch = common_dims({a.dims.begin(), a.dims.end() - 2}, {b.dims.begin(), b.dims.end() - 2});
  const auto batched = [&](Index height, Index width) {
    Dims dims = batch;
    dims.insert(dims.end(), {height, width});
    return dims;
  };
  const Value y{batched(rows, columns), a.type};
  const Shape shape = y.shape();
  if (b.is_constant() && b.size() == depth * columns)
    return reshaped(times_rows(graph, a, reshaped(b, {depth, columns}), /*is_flipped=*/true), y.dims);
  if (a.is_constant() && a.size() == rows * depth) {
    const Value flipped = times_rows(graph, swapped(graph, b, -2, -1), reshaped(a, {rows, depth}));
    return reshaped(swapped(graph, flipped, -2, -1), y.dims);
  }
  const Index left = node_of(graph, expanded(graph, a, batched(rows, depth)));
  const Index right = node_of(graph, expanded(graph, b, batched(depth, columns)));
  return y.from(graph.add(op::MatMul{size_of(batch), depth}, {left, right}, shape));
}

}  // namespace deept::detail::importing
