#pragma once

#include <deept/transformers/layer_norm.hpp>
#include <deept/transformers/linear.hpp>
#include <deept/transformers/relu.hpp>
#include <deept/transformers/tight/row_deviations.hpp>

// The second half of a post-norm layer. ReLU commutes with a positive factor, and the second norm removes one. So the
// tight method never divides in the first norm, and multiplies each bias by the divisor instead (docs/tight.md, lemma
// 12).

namespace deept::detail {

/// Adds to each row its scale times `bias`.
template <Zonotope Z>
Z add_scaled_bias(Z x, const AffineForm<BackendOf<Z>>& scales, const TensorOf<Z>& bias) {
  const auto each_row = Contraction::row_major(1, scales.size(), 1, bias.size());
  return Z(contract_into(form_of(std::move(x)), scales, buffer_of(bias), each_row));
}

/// `second(y + project(relu(expand(y))))` for `y = first(x)`, where all shapes match.
template <Zonotope Z, Backend B = BackendOf<Z>>
Z feed_forward_between_norms(Z x, const LayerNorm<B>& first, const Linear<B>& expand, const Linear<B>& project,
                             const LayerNorm<B>& second, const Options& options) {
  if (!divides_tightly(form_of(x), first, options) || !divides_tightly(form_of(x), second, options)) {
    x = layer_norm(std::move(x), first, options);
    Z hidden = relu(linear(x, expand));
    return layer_norm(Z(add_linear(form_of(std::move(x)), form_of(std::move(hidden)), project)), second, options);
  }
  const Shape shape = x.shape();
  x = Z(subtract_mean(form_of(std::move(x))));
  const auto [factors, scales, least_scales] = row_deviations(form_of(x), row_epsilon(first));
  x = std::move(x) * TensorOf<Z>(shape.with(-1, 1), factors) * std::sqrt(shape.columns()) * first.weight;
  x = add_scaled_bias(std::move(x), scales, first.bias);
  Z hidden = relu(add_scaled_bias(linear(x, expand.weight), scales, expand.bias));
  Z update = add_scaled_bias(linear(std::move(hidden), project.weight), scales, project.bias);
  auto centred = subtract_mean(form_of(std::move(update) + std::move(x)));
  return from_unit_rows(Z(unit_rows(std::move(centred), row_epsilon(second), least_scales)), second);
}

}  // namespace deept::detail
