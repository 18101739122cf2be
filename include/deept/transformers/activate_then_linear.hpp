#pragma once

#include <deept/transformers/activation.hpp>
#include <deept/transformers/arithmetic.hpp>
#include <deept/transformers/linear.hpp>
#include <deept/transformers/tight/gelu_series.hpp>

namespace deept {

/// `linear(activate(x, activation), layer)`. Under `tight`, the errors of many GELUs become one l2 ball a row, which is
/// several times narrower than their own symbols would be. That takes time quadratic in the neurons. Throws as `linear`
/// does.
template <Zonotope Z>
Z activate_then_linear(Z x, Activation activation, const Linear<BackendOf<Z>>& layer, const Options& options = {}) {
  const Index outputs = layer.bias.size();
  const bool fits = layer.weight.shape() == Shape{outputs, x.shape().columns()};
  const bool tanh_form = activation == Activation::gelu_tanh, is_gelu = tanh_form || activation == Activation::gelu;
  if (!is_gelu || !fits || detail::is_traced(x) || !detail::suits_series(form_of(x), outputs, options))
    return linear(activate(std::move(x), activation, options), layer);
  return Z(detail::gelu_by_series(form_of(std::move(x)), buffer_of(layer.weight), tanh_form)) +
         TensorOf<Z>({outputs}, buffer_of(layer.bias));
}

}  // namespace deept
