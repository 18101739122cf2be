#pragma once

#include <deept/transformers/gelu.hpp>
#include <deept/transformers/kinds.hpp>
#include <deept/transformers/relu.hpp>
#include <deept/transformers/sigmoid.hpp>
#include <deept/transformers/silu.hpp>
#include <deept/transformers/tanh.hpp>

namespace deept {

namespace detail {

template <Backend B>
AffineForm<B> activate(AffineForm<B> x, Activation activation, const Options& options) {
  switch (activation) {
    case Activation::relu:
      return relu(std::move(x));
    case Activation::gelu:
      return elementwise(std::move(x), GeluRelaxation{}, "gelu");
    case Activation::gelu_tanh:
      return elementwise(std::move(x), GeluTanhRelaxation{}, "gelu");
    case Activation::sigmoid:
      return elementwise(std::move(x), SigmoidRelaxation{}, "sigmoid");
    case Activation::silu:
      return elementwise(std::move(x), SiluRelaxation{}, "silu");
    case Activation::tanh:
      if (options.method == Method::tight) return tight_tanh(std::move(x));
      return elementwise(std::move(x), TanhRelaxation{}, "tanh");
  }
  raise<ArgumentError>("activate: there is no activation number ", static_cast<int>(activation));
}

}  // namespace detail

/// Applies `activation` to each entry. Only `tanh` reads `options`.
template <Zonotope Z>
Z activate(Z x, Activation activation, const Options& options = {}) {
  const auto step = detail::op::Activate{activation};
  if (detail::is_traced(x)) return detail::traced_step(step, x, {options});
  return detail::limited(Z(detail::activate(form_of(std::move(x)), activation, options)), detail::range_of(step));
}

}  // namespace deept
