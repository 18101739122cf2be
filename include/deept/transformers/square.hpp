#pragma once

#include <deept/transformers/elementwise.hpp>

namespace deept {

/// The chord's slope, which gives the band of least area.
struct SquareRelaxation {
  template <class T>
  DEEPT_HD Relaxation<T> operator()(T lower, T upper) const {
    const T centre = lower / 2 + upper / 2, half = upper / 2 - lower / 2;
    return {2 * centre, half * half / 2 - centre * centre, half * half / 2};
  }
};

/// `x * x`. Adds one symbol an entry, half as large as that of `product(x, x)`.
template <Zonotope Z>
Z square(Z x) {
  const auto step = detail::op::Function::square;
  if (detail::is_traced(x)) return detail::traced_step(step, x);
  return detail::limited(elementwise(std::move(x), SquareRelaxation{}, "square"), detail::range_of(step));
}

}  // namespace deept
