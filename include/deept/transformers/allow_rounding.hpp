#pragma once

#include <cmath>

#include <deept/domain/maps/noise.hpp>
#include <deept/transformers/tracing/tape.hpp>

namespace deept {

/// For an `x` whose centre you worked out in float64, with a few roundings of numbers no larger than `size`: makes room
/// for those in rigorous arithmetic, and otherwise returns `x`. Throws unless `size` is finite and not negative.
template <Zonotope Z>
Z allow_rounding(Z x, double size) {
  detail::require(std::isfinite(size) && size >= 0, "allow_rounding: size must be finite and not negative, but is ",
                  size);
  if constexpr (Z::rigorous) {
    if (detail::is_traced(x)) return detail::traced_step(detail::op::AllowRounding{size}, x);
    const auto sizes = detail::filled<BackendOf<Z>>(1, x.size(), size);
    return Z(detail::charge_sums(form_of(std::move(x)), sizes, 0));
  } else {
    return x;
  }
}

}  // namespace deept
