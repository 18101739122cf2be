#pragma once

#include <cmath>
#include <string>

#include <deept/domain/maps/contract.hpp>
#include <deept/transformers/reshape.hpp>

// Sums and multiples. All but `add_noise` are exact (DeepT, 4.2): symbols that two operands share cancel.
// Operands are broadcast by NumPy's rules, and shapes that those do not allow throw.

namespace deept {
namespace detail {

/// Broadcasts `x` to the shape that it has in common with `tensor`.
template <Zonotope Z>
void match_tensor(const char* function, Z& x, const TensorOf<Z>& tensor) {
  const Shape shape = common_shape(function, x.shape(), tensor.shape());
  x = deept::broadcast(std::move(x), shape);
}

/// The entries of `tensor`, repeated to fill `shape`, as a weight that passes may read.
template <Backend B>
StepExtras with_weight(const char* function, const Tensor<B>& tensor, const Shape& shape) {
  const auto values = tensor.values();
  std::vector<double> weight;
  for (const auto source : broadcast_ids(function, tensor.shape(), shape)) weight.push_back(values[source]);
  return {.weight = std::make_shared<const std::vector<double>>(std::move(weight))};
}

}  // namespace detail

template <Zonotope Z>
Z operator+(Z a, Z b) {
  detail::match_shapes("sum of zonotopes", a, b);
  if (detail::is_traced(a, b)) return detail::traced_step<Z>(detail::op::Add{}, {a, b}, a.shape());
  return Z(detail::add(form_of(std::move(a)), form_of(std::move(b))));
}

template <Zonotope Z>
Z operator+(Z x, const TensorOf<Z>& shift) {
  const char* function = "sum with a tensor";
  detail::match_tensor(function, x, shift);
  const Shape shape = x.shape();
  if (detail::is_traced(x))
    return detail::traced_step(detail::op::Shift{}, x, detail::with_weight(function, shift, shape));
  return Z(detail::shifted(form_of(std::move(x)), detail::broadcast(function, shift, shape)));
}

template <Zonotope Z>
Z operator+(Z x, double shift) {
  return std::move(x) + TensorOf<Z>::constant({1}, shift);
}

/// Multiplies entry by entry.
template <Zonotope Z>
Z operator*(Z x, const TensorOf<Z>& factors) {
  const char* function = "product with a tensor";
  detail::match_tensor(function, x, factors);
  const Shape shape = x.shape();
  if (detail::is_traced(x))
    return detail::traced_step(detail::op::Scale{}, x, detail::with_weight(function, factors, shape));
  return Z(detail::scale(form_of(std::move(x)), detail::broadcast(function, factors, shape)));
}

template <Zonotope Z>
Z operator*(Z x, double factor) {
  return std::move(x) * TensorOf<Z>::constant({1}, factor);
}

template <Zonotope Z>
Z operator*(double factor, Z x) {
  return std::move(x) * factor;
}

template <Zonotope Z>
Z operator-(Z x) {
  return std::move(x) * -1.0;
}

template <Zonotope Z>
Z operator-(Z a, Z b) {
  return std::move(a) + -std::move(b);
}

template <Zonotope Z>
Z operator-(Z x, const TensorOf<Z>& shift) {
  return std::move(x) + detail::times(shift, -1);
}

template <Zonotope Z>
Z operator-(Z x, double shift) {
  return std::move(x) + -shift;
}

template <Zonotope Z>
Z operator+(const TensorOf<Z>& shift, Z x) {
  return std::move(x) + shift;
}

template <Zonotope Z>
Z operator+(double shift, Z x) {
  return std::move(x) + shift;
}

template <Zonotope Z>
Z operator-(const TensorOf<Z>& from, Z x) {
  return -std::move(x) + from;
}

template <Zonotope Z>
Z operator-(double from, Z x) {
  return -std::move(x) + from;
}

template <Zonotope Z>
Z operator*(const TensorOf<Z>& factors, Z x) {
  return std::move(x) * factors;
}

/// Throws if a divisor is 0, or so large or small that its reciprocal is not a normal number.
template <Zonotope Z>
Z operator/(Z x, const TensorOf<Z>& divisors) {
  auto factors = divisors.values();
  for (auto& factor : factors) {
    detail::require(std::isnormal(1 / factor), "quotient: a divisor is ", factor);
    factor = 1 / factor;
  }
  return std::move(x) * TensorOf<Z>(divisors.shape(), factors);
}

template <Zonotope Z>
Z operator/(Z x, double divisor) {
  return std::move(x) / TensorOf<Z>::constant({1}, divisor);
}

// These take whatever the operator alone does. The operand may be `x` itself.

template <Zonotope Z, class Operand>
Z& operator+=(Z& x, const Operand& operand) {
  return x = x + operand;
}

template <Zonotope Z, class Operand>
Z& operator-=(Z& x, const Operand& operand) {
  return x = x - operand;
}

template <Zonotope Z, class Operand>
Z& operator*=(Z& x, const Operand& operand) {
  return x = x * operand;
}

template <Zonotope Z, class Operand>
Z& operator/=(Z& x, const Operand& operand) {
  return x = x / operand;
}

/// The sum of each row. The last extent becomes 1.
template <Zonotope Z>
Z sum(Z x) {
  const Shape shape = x.shape();
  const auto ones = detail::filled<BackendOf<Z>>(1, shape.columns(), 1);
  if (detail::is_traced(x))
    return detail::traced_step<Z>(detail::op::Linear{}, {x}, shape.with(-1, 1), {.on_backend = ones});
  const auto each_row = detail::Contraction::row_major(1, shape.rows(), shape.columns(), 1);
  return Z(detail::contract(form_of(std::move(x)), ones, each_row, shape.with(-1, 1)));
}

/// The mean of each row. The last extent becomes 1.
template <Zonotope Z>
Z mean(Z x) {
  if (detail::is_traced(x)) return detail::traced_step<Z>(detail::op::Mean{}, {x}, x.shape().with(-1, 1));
  const double share = 1.0 / static_cast<double>(x.shape().columns());
  return sum(std::move(x)) * share;
}

/// The sum along `axis`, whose extent becomes 1.
template <Zonotope Z>
Z sum(Z x, Index axis) {
  return swap_axes(sum(swap_axes(std::move(x), axis, -1)), axis, -1);
}

/// The mean along `axis`, whose extent becomes 1.
template <Zonotope Z>
Z mean(Z x, Index axis) {
  return swap_axes(mean(swap_axes(std::move(x), axis, -1)), axis, -1);
}

/// Lets each entry move by up to its radius, through one new l-inf symbol: how a transformer of your own accounts for
/// its error.
template <Zonotope Z>
Z add_noise(Z x, const TensorOf<Z>& radii, std::string label = "noise") {
  const auto each = detail::broadcast("add_noise", radii, x.shape());
  const auto step = [each, label = std::move(label)](detail::AffineForm<BackendOf<Z>> form) {
    return detail::add_box(std::move(form), each, label);
  };
  return detail::is_traced(x) ? detail::traced_custom_step(x, x.shape(), false, step) : Z(step(form_of(std::move(x))));
}

}  // namespace deept
