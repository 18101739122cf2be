#pragma once

#include <Eigen/Core>

// The choices that a model's configuration makes.

namespace deept {

/// An activation that is chosen at run time. Each is the function of the same name.
enum class Activation { relu, gelu, gelu_tanh, sigmoid, silu, tanh };

/// What a `LayerNorm` subtracts from a row, and divides it by.
enum class LayerNormKind {
  mean_and_variance,  ///< the standard form
  mean,               ///< divide by nothing, as most of the DeepT paper's networks do
  root_mean_square,   ///< subtract nothing, as `torch.nn.RMSNorm` does. That has no bias, so give it zeros
};

/// Which tokens each query may see: a column for each token, and a row for each query or one row for all of them.
/// An empty mask hides nothing. A hidden token drops out exactly, whatever its entries are.
using Mask = Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic>;

}  // namespace deept
