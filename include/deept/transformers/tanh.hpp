#pragma once

#include <cmath>

#include <deept/transformers/elementwise.hpp>
#include <deept/transformers/options.hpp>
#include <deept/transformers/tight/principal_bounds.hpp>

namespace deept {

/// The smaller of the slopes at the two ends (DeepT, 4.4). `tanh(x) - slope x` then rises, so the ends decide the band.
struct TanhRelaxation {
  template <class T>
  DEEPT_HD Relaxation<T> operator()(T lower, T upper) const {
    const T low = std::tanh(lower), high = std::tanh(upper);
    const T slope = 1 - std::fmax(low * low, high * high);
    return Band<T>(slope).through(lower, low).through(upper, high).relaxation();
  }
};

/// The chord's slope, which the derivative has at `+-atanh(sqrt(1 - slope))`.
struct ChordTanhRelaxation {
  template <class T>
  DEEPT_HD Relaxation<T> operator()(T lower, T upper) const {
    if (upper - lower < T(1e-6)) return TanhRelaxation{}(lower, upper);  // the chord's slope would lose its digits
    const T low = std::tanh(lower), high = std::tanh(upper),
            slope = std::fmin(std::fmax((high - low) / (upper - lower), T(0)), T(1));
    const T touch = std::acosh(1 / std::sqrt(slope));  // the same point, without cancellation where tanh is flat
    const T right = std::fmin(std::fmax(touch, lower), upper), left = std::fmin(std::fmax(-touch, lower), upper);
    return Band<T>(slope)
        .through(lower, low)
        .through(upper, high)
        .through(right, std::tanh(right))
        .through(left, std::tanh(left))
        .relaxation();
  }
};

namespace detail {

template <Backend B>
AffineForm<B> tight_tanh(AffineForm<B> x) {
  if (!x.history || x.blocks.empty() || x.shape.rows() > 1)
    return elementwise(std::move(x), ChordTanhRelaxation{}, "tanh");
  PrincipalRow row = principal_row(x);
  const Intervals<B> known = intervals_along<B>(row);
  const auto *centre = known.centres.data(), *radius = known.radii.data();
  const Bands<B> bands = relax_entries(x.centre, radii(x), [=] DEEPT_HD(Index e, double lower, double upper) {
    const double low = std::fmax(lower, centre[e] - padded(radius[e])),
                 high = std::fmin(upper, centre[e] + padded(radius[e]));
    return low <= high ? ChordTanhRelaxation{}(low, high) : ChordTanhRelaxation{}(lower, upper);
  });
  if (!TanhRule::suits(row)) return apply_bands(std::move(x), bands, "tanh");
  return apply_bands_with_rule(std::move(x), bands, "tanh", TanhRule(std::move(row), to_vector(bands.centres)));
}

}  // namespace detail

/// Adds one symbol an entry. `tight` takes chord slopes. On one `recorded` row, such as BERT's pooler, it also narrows
/// the intervals with two backward passes, and the result then holds the network's true values, not every point of `x`.
template <Zonotope Z>
Z tanh(Z x, const Options& options = {}) {
  const detail::op::Activate step{Activation::tanh};
  if (detail::is_traced(x)) return detail::traced_step(step, x, {options});
  Z y = options.method == Method::tight ? Z(detail::tight_tanh(form_of(std::move(x))))
                                        : elementwise(std::move(x), TanhRelaxation{}, "tanh");
  return detail::limited(std::move(y), detail::range_of(step));
}

}  // namespace deept
