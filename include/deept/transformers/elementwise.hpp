#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <deept/domain/maps/linear_maps.hpp>
#include <deept/transformers/common/ranges.hpp>
#include <deept/transformers/relaxation.hpp>

namespace deept {
namespace detail {

/// A relaxation of each entry, with the offset folded into the new centre.
template <Backend B>
struct Bands {
  Buffer<B> slopes;
  Buffer<B> centres;
  Buffer<B> radii;
};

/// `relax(entry, lower, upper)` for each entry, in double precision whatever the backend's scalar is.
template <Backend B, class Relax>
Bands<B> relax_entries(const Buffer<B>& centres, const Buffer<B>& radii, Relax relax) {
  using T = ScalarOf<B>;
  const Index size = centres.size();
  const Bands<B> bands{Buffer<B>(size), Buffer<B>(size), Buffer<B>(size)};
  const T *centre = centres.data(), *radius = radii.data();
  T *slope = bands.slopes.data(), *new_centre = bands.centres.data(), *error = bands.radii.data();
  for_each_index<B>(size, [=] DEEPT_HD(Index e) {
    slope[e] = error[e] = 0;
    new_centre[e] = not_a_number<T>;
    const double c = centre[e], r = padded(radius[e]);
    if (!is_finite(c - r) || !is_finite(c + r)) return;
    const auto band = relax(e, c - r, c + r);
    if (!is_bounded<T>(band)) return;
    slope[e] = static_cast<T>(band.slope);
    new_centre[e] = static_cast<T>(band.slope * c + band.offset);
    error[e] = static_cast<T>(band.radius);
  });
  return bands;
}

template <Backend B>
AffineForm<B> apply_bands(AffineForm<B> x, const Bands<B>& bands, std::string label) {
  std::vector<Buffer<B>> before;  // the radii of each block, which the bands came from
  for (const auto& block : x.blocks) before.push_back(x.rigorous() ? radii_of_block(block, x.size()) : Buffer<B>());
  forget_rough_sizes(x);
  x = scale(std::move(x), bands.slopes);
  if (x.rigorous()) {
    for (std::size_t k = 0; k < before.size(); ++k)
      x.blocks[k].radii([&] { return absolutes(scale_entries(before[k], bands.slopes)); });
    const Buffer<B> terms = plus(plus(absolutes(bands.centres), bands.radii), magnitudes(x), 3);
    x = charge_formulas(std::move(x), terms, 0);
  }
  return add_box(with_centre(std::move(x), bands.centres), bands.radii, std::move(label));
}

/// The same for a recorded `x`, but a backward pass follows `rule` in place of the bands.
template <Backend B, class R>
AffineForm<B> apply_bands_with_rule(AffineForm<B> x, const Bands<B>& bands, std::string label, R rule) {
  const Buffer<B> sizes = sizes_for_rounding(x);
  // A rule's own sums have terms of up to five times an entry's size, in the weights on either side of it.
  const auto paid = [&](const History<B>& history) {
    return sizes.size() > 0 ? charged(history, sizes, rule_error) : history;
  };
  const History<B> history = paid(with_rule(paid(x.history), std::move(rule)));
  AffineForm<B> y = apply_bands(unrecorded(std::move(x)), bands, std::move(label));
  y.history = history;
  return y;
}

template <class Relax>
struct SameForEachEntry {
  Relax relax;
  Interval known = no_limits;

  DEEPT_HD auto operator()(Index, double lower, double upper) const { return relax(held(lower), held(upper)); }
  DEEPT_HD double held(double end) const { return end < known.low ? known.low : end > known.high ? known.high : end; }
};

/// The bands need only hold within `known`, the range of the true values of `x`.
template <Backend B, class Relax>
AffineForm<B> elementwise(AffineForm<B> x, Relax relax, std::string label, const Interval& known = no_limits) {
  const Bands<B> bands = relax_entries(x.centre, radii(x), SameForEachEntry<Relax>{relax, known});
  return apply_bands(std::move(x), bands, std::move(label));
}

template <class Relax, std::size_t... member>
constexpr bool has_only_doubles(std::index_sequence<member...>) {
  return sizeof(Relax) == sizeof...(member) * sizeof(double) && requires { Relax{static_cast<double>(member)...}; };
}

/// Whether a copy of a relaxation surely refers to nothing, so that a graph may keep it after its maker has returned.
template <class Relax>
constexpr bool is_self_contained() {
  if constexpr (std::is_empty_v<Relax> || std::is_function_v<std::remove_pointer_t<Relax>>) {
    return true;
  } else if constexpr (std::is_aggregate_v<Relax> && std::is_copy_assignable_v<Relax> && sizeof(Relax) <= 256) {
    return has_only_doubles<Relax>(std::make_index_sequence<sizeof(Relax) / sizeof(double)>());
  } else {
    return false;
  }
}

/// The bits of a relaxation's bands on a few intervals. They change if it reads a variable that has changed.
template <class Relax>
[[gnu::noinline]] std::vector<std::uint64_t> fingerprint_of(const Relax& relax) {
  std::vector<std::uint64_t> bits;
  for (const auto& [lower, upper] : {std::pair(-1.3, 2.1), {0.2, 0.7}, {-0.7, -0.2}, {-1e3, 7e2}}) {
    const auto band = relax(lower, upper);
    const double numbers[] = {band.slope, band.offset, band.radius};
    for (const double number : numbers) bits.push_back(std::bit_cast<std::uint64_t>(number));
  }
  return bits;
}

}  // namespace detail

/// Applies a function to each entry, given its relaxation: `relax(lower, upper)` returns a `Relaxation` that holds
/// the function between those ends. They are finite doubles, and equal where an entry is fixed, in which case the
/// slope should be the derivative. `relax` must not throw, and on a GPU it must be `DEEPT_HD`. Rigorous
/// arithmetic lets the band miss by `2^-41 (|slope| (|lower| + |upper|) + |offset| + radius)`, for its rounding.
///
/// Adds one l-inf symbol, named `label`, for each entry whose band has a radius. A network can be traced through
/// `relax` if that has no state, or is a struct of doubles.
template <Zonotope Z, class Relax>
Z elementwise(Z x, Relax relax, std::string label = "elementwise") {
#ifdef __CUDACC__
  static_assert(detail::runs_on_host<BackendOf<Z>> || !std::is_pointer_v<Relax>,
                "a GPU cannot call a function by its address on the host: give a struct with a DEEPT_HD operator()");
#endif
  if constexpr (detail::is_self_contained<Relax>()) {
    if (detail::is_traced(x)) {
      detail::tape_of(x).depend_on(
          [relax, before = detail::fingerprint_of(relax)] { return detail::fingerprint_of(relax) == before; });
      return detail::traced_custom_step(x, x.shape(), true, [=](detail::AffineForm<BackendOf<Z>> form) {
        return detail::elementwise(std::move(form), relax, label);
      });
    }
  }
  const detail::Interval known = known_ranges_of(x).hull();
  return Z(detail::elementwise(form_of(std::move(x)), relax, std::move(label), known));
}

}  // namespace deept
