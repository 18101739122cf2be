#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

#include <deept/graph/passes/builder.hpp>

// GELU and SiLU, where they arrive as the product of a value and its gate.

namespace deept::detail {

/// The coefficients of 1, x, x^2 and x^3.
using Cubic = std::array<double, 4>;

inline std::optional<Cubic> cubic_product(const Cubic& a, const Cubic& b) {
  Cubic product{};
  for (std::size_t i = 0; i < 4; ++i) {
    for (std::size_t j = 0; j < 4; ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j > 3 || product[i + j] != 0) return std::nullopt;
      product[i + j] = a[i] * b[j];
    }
  }
  return product;
}

inline std::optional<Cubic> cubic_sum(Cubic a, const Cubic& b) {
  for (std::size_t i = 0; i < 4; ++i) {
    if (a[i] != 0 && b[i] != 0) return std::nullopt;
    a[i] += b[i];
  }
  return a;
}

/// Node `y` as a polynomial in node `x`. Like terms are never added, and each coefficient is a product of a few
/// moderate constants, so it is right to well within 2^-42 of itself.
inline std::optional<Cubic> polynomial(const Builder& graph, Index y, Index x, int steps = 6) {
  if (y == x) return Cubic{0, 1, 0, 0};
  const SpecNode& node = graph[y];
  const bool is_square = node.applies(op::Function::square);
  if (y < x || steps == 0 || !(is_square || node.is<op::Scale, op::Shift, op::Add, op::Product>())) return std::nullopt;
  const auto a = polynomial(graph, node.operands[0], x, steps - 1);
  if (!a) return std::nullopt;
  std::optional<Cubic> b = a;
  if (node.weight) {
    const double constant = node.weight->front();
    if (!all_equal(*node.weight, constant) || std::abs(constant) < 0x1p-10 || std::abs(constant) > 0x1p10)
      return std::nullopt;
    b = Cubic{constant};
  } else if (!is_square) {
    b = polynomial(graph, node.operands[1], x, steps - 1);
  }
  if (!b) return std::nullopt;
  return node.is<op::Shift, op::Add>() ? cubic_sum(*a, *b) : cubic_product(*a, *b);
}

/// The largest relative difference between coefficients. It is infinite if `found` has a term that is not `wanted`.
inline double mismatch(const std::optional<Cubic>& found, const Cubic& wanted) {
  if (!found) return infinity<double>;
  double largest = 0;
  for (std::size_t i = 0; i < 4; ++i) {
    if ((*found)[i] != wanted[i]) largest = std::max(largest, std::abs((*found)[i] / wanted[i] - 1));
  }
  return largest;
}

/// `value * gate` as a multiple of an activation of `x`, if `value` is a multiple of `x`.
///
/// GELU is `x (1 + g(u)) / 2`, where `g` is erf or tanh and `u` is a polynomial in `x`. Both have `|g| <= 1` and
/// `|u g'(u)| < 1/2`, so coefficients that are each off by a small share `d` move the result by less than `d |x|`.
/// The same holds for SiLU.
inline std::optional<Index> fused_gate(Builder& graph, Index x, Index value, Index gate, const Shape& shape) {
  Index curve = gate;
  for (int steps = 0; steps < 4 && graph[curve].is<op::Scale, op::Shift>(); ++steps) curve = graph.operand(curve);
  const auto* activation = graph[curve].as<op::Activate>();
  const auto* function = graph[curve].as<op::Function>();
  constexpr double root = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  Activation kind{};
  Cubic argument{};
  if (function != nullptr && *function == op::Function::erf) {
    kind = Activation::gelu, argument = {0, std::numbers::sqrt2 / 2};
  } else if (activation != nullptr && activation->kind == Activation::tanh) {
    kind = Activation::gelu_tanh, argument = {0, root, 0, root * 0.044715};
  } else if (activation != nullptr && activation->kind == Activation::sigmoid) {
    kind = Activation::silu, argument = {0, 1};
  } else {
    return std::nullopt;
  }
  const auto outer = polynomial(graph, gate, curve), multiple = polynomial(graph, value, x);
  if (!outer || !multiple || (*outer)[1] == 0 || (*multiple)[1] == 0) return std::nullopt;
  const double height = (*outer)[1], slope = (*multiple)[1];
  const bool is_silu = kind == Activation::silu;
  const double off = std::max({mismatch(outer, {is_silu ? 0 : height, height}), mismatch(multiple, {0, slope}),
                               mismatch(polynomial(graph, graph.operand(curve), x), argument)});
  if (!(off <= 0x1p-22)) return std::nullopt;  // four roundings to float32
  const Index activated = graph.add(op::Activate{kind, off + 0x1p-40}, {x}, shape);
  return graph.scale(activated, (is_silu ? 1 : 2) * height * slope, shape, true);  // the mismatch covers its error
}

/// The activation that `node` completes, if it does.
inline std::optional<Index> find_activation(Builder& graph, const SpecNode& node) {
  if (!node.is<op::Product>()) return std::nullopt;
  const Index a = node.operands[0], b = node.operands[1];
  const Shape& shape = node.shape;
  for (const auto& [value, gate] : {std::pair{a, b}, std::pair{b, a}}) {
    if (const auto fused = fused_gate(graph, value, value, gate, shape)) return fused;
    if (!graph[value].is<op::Scale>()) continue;
    if (const auto fused = fused_gate(graph, graph.operand(value), value, gate, shape)) return fused;
  }
  return std::nullopt;
}

}  // namespace deept::detail
