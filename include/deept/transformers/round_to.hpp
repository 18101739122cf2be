#pragma once

#include <deept/domain/maps/linear_maps.hpp>
#include <deept/domain/maps/noise.hpp>
#include <deept/transformers/tracing/tape.hpp>

// The rounding of the runtime that runs a network, as opposed to deept's own (docs/float-inference.md).

namespace deept {
namespace detail {

/// `y` with room for `error`, given an upper bound `terms` on each entry's `S`. An entry that may overflow the type
/// becomes unbounded. A plain point is just rounded, and keeps its gradient.
template <Backend B>
AffineForm<B> with_runtime_error(AffineForm<B> y, const Buffer<B>& terms, const RuntimeError& error) {
  using T = ScalarOf<B>;
  const FloatFormat format(error.type);
  const T* centre = y.centre.data();
  if (y.is_point()) {
    y.centre = tabulate<B>(y.size(), [=] DEEPT_HD(Index e) { return static_cast<T>(format.nearest(centre[e])); });
    return y;
  }
  const Buffer<B> sizes = magnitudes(y);
  const T *size = sizes.data(), *term = terms.data();
  const Buffer<B> errors = tabulate<B>(y.size(), [=] DEEPT_HD(Index e) {
    const double most = error.of_result * size[e] + error.of_terms * term[e] + error.absolute;
    const double peak = error.is_nearest ? size[e] : error.spread * (std::fmax(size[e], term[e]) + most);
    return is_finite(format.nearest(peak)) ? static_cast<T>(padded(static_cast<T>(most))) : infinity<T>;
  });
  return y.rigorous() ? charge_error(std::move(y), errors) : add_box(std::move(y), errors, "rounding");
}

}  // namespace detail

/// Each entry as the nearest number of `type`, which is within `2^-digits` of its size. An entry that may overflow the
/// type becomes unbounded. Adds one symbol an entry, or in rigorous arithmetic widens the rounding radius.
template <Zonotope Z>
Z round_to(Z x, FloatType type) {
  const auto error = detail::RuntimeError::of_one_rounding(type);
  if (detail::is_traced(x)) return detail::traced_step(error, x);
  const auto no_terms = detail::zeros<BackendOf<Z>>(x.size());
  return Z(detail::with_runtime_error(form_of(std::move(x)), no_terms, error));
}

}  // namespace deept
