#pragma once

#include <deept/domain/maps/contract.hpp>
#include <deept/transformers/arithmetic.hpp>

namespace deept {

/// The weights of `torch.nn.Linear`: `weight` is `outputs x inputs`.
template <Backend B>
struct Linear {
  Tensor<B> weight;
  Tensor<B> bias;
};

/// `weight row` for each row of `x`, so `(..., inputs)` becomes `(..., outputs)`. Exact (DeepT, 4.2).
/// A symbol costs `2 inputs outputs` operations for each row that it touches. Throws if the sizes do not match.
template <Zonotope Z>
Z linear(Z x, const TensorOf<Z>& weight) {
  const Shape shape = x.shape();
  detail::require(weight.shape().rank() <= 2 && weight.shape().columns() == shape.columns(), "linear: weight of shape ",
                  weight.shape(), " does not take x of shape ", shape);
  const Index outputs = weight.shape().rows();
  if (detail::is_traced(x))
    return detail::traced_step<Z>(detail::op::Linear{}, {x}, shape.with(-1, outputs),
                                  {.on_backend = buffer_of(weight)});
  const auto each_row = detail::Contraction::row_major(1, shape.rows(), shape.columns(), outputs);
  return Z(detail::contract(form_of(std::move(x)), buffer_of(weight), each_row, shape.with(-1, outputs)));
}

/// `weight row + bias`.
template <Zonotope Z>
Z linear(Z x, const TensorOf<Z>& weight, const TensorOf<Z>& bias) {
  detail::require(bias.size() == weight.shape().rows(), "linear: bias of shape ", bias.shape(),
                  " does not match weight of shape ", weight.shape());
  return linear(std::move(x), weight) + bias.flat();
}

template <Zonotope Z>
Z linear(Z x, const Linear<BackendOf<Z>>& layer) {
  return linear(std::move(x), layer.weight, layer.bias);
}

namespace detail {

/// `sum + linear(x, layer)`, for shapes that match. The matrix product adds to the symbols that `sum` already has, if
/// nothing else holds them.
template <Backend B>
AffineForm<B> add_linear(AffineForm<B> sum, AffineForm<B> x, const Linear<B>& layer) {
  const Shape& matrix = layer.weight.shape();
  const Buffer<B> biases = broadcast("linear", layer.bias, sum.shape);
  const auto each_row = Contraction::row_major(1, sum.shape.rows(), matrix.columns(), matrix.rows());
  return shifted(contract_into(std::move(sum), std::move(x), buffer_of(layer.weight), each_row), biases);
}

}  // namespace detail
}  // namespace deept
