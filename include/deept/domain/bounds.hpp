#pragma once

#include <deept/domain/multi_norm_zonotope.hpp>
#include <deept/domain/storage/dual_norm.hpp>

namespace deept {

template <Backend B>
struct Bounds {
  Tensor<B> lower;
  Tensor<B> upper;
};

namespace detail {

/// `centre + sign * radius`, or `sign * infinity` if either is not finite.
template <Backend B>
Buffer<B> ends(const Buffer<B>& centres, const Buffer<B>& radii, ScalarOf<B> sign) {
  const auto *centre = centres.data(), *radius = radii.data();
  return tabulate<B>(centres.size(), [=] DEEPT_HD(Index e) {
    return is_finite(centre[e]) && is_finite(radius[e]) ? centre[e] + sign * radius[e] : sign * infinity<ScalarOf<B>>;
  });
}

}  // namespace detail

/// The exact range of each entry (DeepT, 4.1). An unbounded entry gets -infinity and infinity, never NaN.
template <Zonotope Z>
Bounds<BackendOf<Z>> bounds(const Z& z) {
  const auto radii = detail::radii(form_of(z));
  return {{z.shape(), detail::ends(form_of(z).centre, radii, -1)},
          {z.shape(), detail::ends(form_of(z).centre, radii, 1)}};
}

}  // namespace deept
