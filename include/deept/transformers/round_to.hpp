#pragma once

#include <deept/backend/float_type.hpp>
#include <deept/domain/linear_maps.hpp>
#include <deept/domain/multi_norm_zonotope.hpp>
#include <deept/domain/noise.hpp>

// The rounding of the runtime that runs a network, as opposed to deept's own (docs/float-inference.md).

namespace deept {
namespace detail {

/// How far a runtime's result may be from the real one, `y`: by `of_result |y| + of_terms S + absolute`, where `S` is
/// the sum of the absolute values of the step's terms.
struct RuntimeError {
  FloatType type;
  double of_result = 0;
  double of_terms = 0;
  double absolute = 0;
  double spread = 1;        ///< how many times larger than a sum of its terms a number within the step can be
  bool is_nearest = false;  ///< IEEE 754 fixes the result: it is the type's number nearest to `y`

  /// One correctly rounded operation. The spare is for a runtime that rounds to a wider type first.
  static RuntimeError of_one_rounding(FloatType type) {
    const FloatFormat format(type);
    constexpr double spare = 1 + 0x1p-12;
    return {type, spare * format.unit(), 0, spare * format.underflow(), 1, true};
  }

  /// A sum of `terms` terms in any order, each of which is itself rounded up to `roundings` times.
  static RuntimeError of_sum(FloatType type, Index terms, Index roundings, double spread) {
    const FloatFormat format(type);
    const double growth = format.growth(terms), underflows = static_cast<double>(terms * roundings) * spread;
    return {type, growth / 2, growth / 2 + (1 + growth) * format.growth(roundings),
            (1 + growth) * underflows * format.underflow(), spread};
  }
};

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
  return y.rigorous() ? add_rounding(std::move(y), errors) : add_box(std::move(y), errors, "rounding");
}

}  // namespace detail

/// Each entry as the nearest number of `type`, which is within `2^-digits` of its size. An entry that may overflow the
/// type becomes unbounded. Adds one symbol an entry, or in rigorous arithmetic widens the rounding radius.
template <Zonotope Z>
Z round_to(Z x, FloatType type) {
  const auto no_terms = detail::zeros<BackendOf<Z>>(x.size());
  return Z(detail::with_runtime_error(form_of(std::move(x)), no_terms, detail::RuntimeError::of_one_rounding(type)));
}

}  // namespace deept
