#pragma once

#include <deept/backward/walk/backward_pass.hpp>
#include <deept/domain/multi_norm_zonotope.hpp>

namespace deept {

/// `x`, such that every value computed from it remembers how. That gives a point a `gradient`, and gives a region
/// tighter bounds from `lower_margin` and `tanh`, which then walk back through the network.
template <Zonotope Z>
Z recorded(Z x) {
  return Z(detail::newly_recorded(form_of(std::move(x))));
}

/// The gradient of the sum of the entries of `y` with respect to `x`. Throws unless `x` is a `recorded` point.
template <Zonotope Z>
TensorOf<Z> gradient(const Z& y, const Z& x) {
  using B = BackendOf<Z>;
  detail::require(form_of(x).history != nullptr, "gradient: x is not recorded");
  detail::require(form_of(x).blocks.empty(), "gradient: x is not a point");
  detail::Buffer<B> pulled;
  if (form_of(y).history)
    pulled = detail::BackwardPass<B>(form_of(y)).pulled_to(*form_of(x).history, detail::filled<B>(1, y.size(), 1));
  return {x.shape(), pulled.size() > 0 ? pulled : detail::zeros<B>(x.size())};
}

}  // namespace deept
