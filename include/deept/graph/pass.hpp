#pragma once

#include <set>

namespace deept {

/// The passes over a graph, in the order in which they run (docs/graphs.md). None changes the network's function, so
/// leaving one out costs only tightness or time.
enum class Pass {
  // These recognise what arrives in pieces.
  powers,       ///< `x x` is a square, and `1 / sqrt(x)` one function
  activations,  ///< a value times its gate is GELU or SiLU
  norms,        ///< centring, and division by a root mean square, are a norm
  attention,    ///< two products around a softmax are `attend`
  unread_rows,  ///< rows that the output does not read are not computed
  // These choose better formulas for neighbouring steps.
  norm_weights,     ///< a norm applies the gain and the bias that follow it
  region_norm,      ///< a norm of the input itself maps the region exactly
  postponed_norm,   ///< a norm before a ReLU block and a second norm never divides
  gelu_series,      ///< the errors of GELUs before a linear layer become one ball
  gated_series,     ///< so do those of a gated block
  residual_sums,    ///< a linear layer adds straight into the residual stream
  late_values,      ///< attention works its values out once its queries and keys are freed
  reduction,        ///< symbols are reduced before each attention
  row_compression,  ///< between attentions, wide rows have one ball each in place of all their symbols
  // This one depends on the region.
  fixed_rows,  ///< under a mask, the tokens that cannot move are worked out apart
};

using Passes = std::set<Pass>;

}  // namespace deept
