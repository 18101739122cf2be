#pragma once

#include <deept/transformers/activate_then_linear.hpp>
#include <deept/transformers/attention.hpp>
#include <deept/transformers/layer_norm.hpp>
#include <deept/transformers/linear.hpp>

namespace deept {

/// One layer of a Transformer encoder. The network decides whether each norm comes before its block or after it.
template <Backend B>
struct EncoderLayer {
  Attention<B> attention;
  LayerNorm<B> attention_norm;
  Linear<B> expand;
  Linear<B> project;
  LayerNorm<B> feed_forward_norm;
  Activation activation = Activation::relu;
};

/// `expand`, the activation, and `project`. The norm and the residual sum are left to the caller.
template <Zonotope Z>
Z feed_forward(Z x, const EncoderLayer<BackendOf<Z>>& layer, const Options& options = {}) {
  return activate_then_linear(linear(std::move(x), layer.expand), layer.activation, layer.project, options);
}

}  // namespace deept
