#pragma once

#include <deept/networks/encoder_layer.hpp>
#include <deept/transformers/reduce_symbols.hpp>
#include <deept/transformers/row_deviations.hpp>

// The second half of a post-norm layer. ReLU commutes with a positive factor, and the second norm removes one. So the
// tight method never divides in the first norm, and multiplies each bias by the divisor instead (docs/tight.md).

namespace deept::detail {

/// Adds to each row its scale times `bias`.
template <Zonotope Z>
Z add_scaled_bias(Z x, const AffineForm<BackendOf<Z>>& scales, const TensorOf<Z>& bias) {
  require(bias.size() == x.shape().columns(), "linear: bias of shape ", bias.shape(),
          " does not match a result of shape ", x.shape());
  const auto each_row = Contraction::row_major(1, scales.size(), 1, bias.size());
  return Z(contract_into(form_of(std::move(x)), scales, buffer_of(bias), each_row));
}

/// `second(y + feed_forward(y))` for `y = first(x)`, where `first` and `second` are the layer's two norms.
template <Zonotope Z>
Z feed_forward_between_norms(Z x, const EncoderLayer<BackendOf<Z>>& layer, const Options& options) {
  const auto &first = layer.attention_norm, &second = layer.feed_forward_norm;
  x = reduce_if_wide(std::move(x), options);
  if (layer.activation != Activation::relu || !divides_tightly(form_of(x), first, options) ||
      !divides_tightly(form_of(x), second, options)) {
    x = reduce_if_wide(layer_norm(std::move(x), first, options), options);
    Z same = x;
    x = add_feed_forward(std::move(x), std::move(same), layer, options);
    return layer_norm(reduce_if_wide(std::move(x), options), second, options);
  }
  const Shape shape = x.shape();
  check_norm(first, shape);
  check_norm(second, shape);
  x = Z(subtract_mean(form_of(std::move(x))));
  const auto [factors, scales, least_scales] = row_deviations(form_of(x), row_epsilon(first));
  x = std::move(x) * TensorOf<Z>(shape.with(-1, 1), factors) * std::sqrt(shape.columns()) * first.weight;
  x = add_scaled_bias(std::move(x), scales, first.bias);
  Z hidden = relu(add_scaled_bias(linear(x, layer.expand.weight), scales, layer.expand.bias));
  Z update = add_scaled_bias(linear(std::move(hidden), layer.project.weight), scales, layer.project.bias);
  auto centred = subtract_mean(form_of(std::move(update) + std::move(x)));
  return from_unit_rows(Z(unit_rows(std::move(centred), row_epsilon(second), least_scales)), second);
}

}  // namespace deept::detail
