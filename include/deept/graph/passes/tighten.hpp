#pragma once

#include <utility>

#include <deept/graph/pass.hpp>
#include <deept/graph/passes/compression.hpp>
#include <deept/graph/passes/layers.hpp>
#include <deept/graph/passes/linear_patterns.hpp>
#include <deept/graph/passes/norm_patterns.hpp>

namespace deept::detail {

/// The second half of the passes, after which the nodes are ready to run.
inline Nodes tightened(Nodes nodes, const Passes& skipped) {
  const auto runs = [&](Pass pass) { return !skipped.contains(pass); };
  if (runs(Pass::norm_weights)) nodes = fused(std::move(nodes), norm_with_weights);
  if (runs(Pass::region_norm)) nodes = with_region_norm(std::move(nodes));
  if (runs(Pass::postponed_norm)) nodes = fused(std::move(nodes), block_between_norms);
  if (runs(Pass::gelu_series)) nodes = fused(std::move(nodes), gelu_then_linear);
  if (runs(Pass::gated_series)) nodes = fused(std::move(nodes), gate_then_linear);
  if (runs(Pass::residual_sums)) nodes = fused(std::move(nodes), residual_sum);
  if (runs(Pass::late_values)) nodes = fused(std::move(nodes), attention_with_late_values);
  if (runs(Pass::reduction)) nodes = with_reductions(std::move(nodes));
  if (runs(Pass::row_compression)) nodes = with_row_compression(std::move(nodes));
  return with_layers(std::move(nodes));
}

}  // namespace deept::detail
