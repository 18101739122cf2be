#pragma once

#include <optional>

#include <deept/graph/passes/fuse.hpp>
#include <deept/transformers/tight/gated_series.hpp>

// The passes that join a linear layer with a neighbour.

namespace deept::detail {

/// GELU in either form, and then a matrix.
inline std::optional<SpecNode> gelu_then_linear(const Neighbours& graph, const SpecNode& last) {
  if (!last.is<op::Linear>() || !graph.is_inner(last.operands[0])) return std::nullopt;
  const SpecNode& before = graph[last.operands[0]];
  const auto* gelu = before.as<op::Activate>();
  if (gelu == nullptr || (gelu->kind != Activation::gelu && gelu->kind != Activation::gelu_tanh)) return std::nullopt;
  SpecNode node = last;
  node.operation = op::GeluLinear{*gelu};
  node.operands = before.operands;
  node.options = before.options;
  return node;
}

/// GELU or SiLU of one value times another, and then a matrix.
inline std::optional<SpecNode> gate_then_linear(const Neighbours& graph, const SpecNode& last) {
  const SpecNode& product = graph[last.is<op::Linear>() ? last.operands[0] : 0];
  if (!product.is<op::Product>() || !graph.is_inner(last.operands[0])) return std::nullopt;
  for (const int side : {0, 1}) {
    const SpecNode& before = graph[product.operands[side]];
    const auto* gate = before.as<op::Activate>();
    if (gate == nullptr || !has_cubic(gate->kind) || !graph.is_inner(product.operands[side])) continue;
    SpecNode node = last;
    node.operation = op::GatedLinear{*gate};
    node.operands = {before.operands[0], product.operands[1 - side]};
    node.options = product.options;
    return node;
  }
  return std::nullopt;
}

/// A sum of which one term is a linear layer.
inline std::optional<SpecNode> residual_sum(const Neighbours& graph, const SpecNode& last) {
  if (!last.is<op::Add>()) return std::nullopt;
  for (const int side : {0, 1}) {
    const auto layer = graph.dense_layer(last.operands[1 - side]);
    if (!layer) continue;
    SpecNode node{op::AddLinear{}, {last.operands[side], layer->operands[0]}, layer->shape};
    node.parts = {*layer};
    return node;
  }
  return std::nullopt;
}

/// Attention without a mask, whose values are a linear layer of its tokens.
inline std::optional<SpecNode> attention_with_late_values(const Neighbours& graph, const SpecNode& last) {
  const auto* attend = last.as<op::Attend>();
  const auto values =
      attend != nullptr && attend->mask.size() == 0 ? graph.dense_layer(last.operands[2]) : std::nullopt;
  if (!values || values->shape.rows() != attend->tokens) return std::nullopt;
  SpecNode node = last;
  node.operands[2] = values->operands[0];
  node.parts = {*values};
  return node;
}

}  // namespace deept::detail
