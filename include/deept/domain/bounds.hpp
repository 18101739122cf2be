#pragma once

#include <deept/domain/multi_norm_zonotope.hpp>
#include <deept/domain/storage/dual_norm.hpp>

namespace deept {

/// The ends of each entry's range, in the zonotope's shape.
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

/// The lower end of each entry, with room for the cancellation of a large centre and radius. Never NaN.
template <Backend B>
Eigen::VectorXd lower_ends(const AffineForm<B>& y) {
  return to_vector(ends(y.centre, times(radii(y), static_cast<ScalarOf<B>>(padded(ScalarOf<B>(1)))), -1));
}

/// Ends of a zonotope's entries, pulled into their `known` ranges unless they are infinite.
inline Eigen::VectorXd ends_within(Eigen::VectorXd all, const KnownRanges& known) {
  for (Index e = 0; e < all.size(); ++e) {
    if (std::isfinite(all[e])) all[e] = within({all[e]}, known[e]).low;
  }
  return all;
}

template <Backend B>
Eigen::VectorXd lower_ends(const Ranged<B>& y) {
  return ends_within(lower_ends(y.form), y.known);
}

}  // namespace detail

/// The range of each entry (DeepT, 4.1), within what its last step allows: that of a ReLU starts at 0 or above.
/// An unbounded entry gets -infinity and infinity, never NaN.
template <Zonotope Z>
Bounds<BackendOf<Z>> bounds(const Z& z) {
  using namespace detail;
  const auto reach = radii(form_of(z));
  const auto side = [&](typename Z::Scalar sign) {
    const auto own = ends(form_of(z).centre, reach, sign);
    const KnownRanges& known = known_ranges_of(z);
    return TensorOf<Z>(z.shape(), known.empty() ? own : to_buffer<BackendOf<Z>>(ends_within(to_vector(own), known)));
  };
  return {side(-1), side(1)};
}

}  // namespace deept
