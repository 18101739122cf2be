#pragma once

#include <deept/domain/bounds.hpp>
#include <deept/transformers/reshape.hpp>

namespace deept {
namespace detail {

template <Backend B>
AffineForm<B> selected(const AffineForm<B>& condition, const AffineForm<B>& a, const AffineForm<B>& b,
                       const Shape& shape) {
  constexpr double threshold = 0.5;
  const Buffer<B> reach = times(radii(condition), radius_padding<ScalarOf<B>>);
  const auto lower = ends(condition.centre, reach, -1).to_host(), upper = ends(condition.centre, reach, 1).to_host();
  const auto holds = [&](Index e) { return lower[e] > threshold; };
  const auto fails = [&](Index e) { return upper[e] <= threshold; };
  const auto is_open = [&](Index e) { return !holds(e) && !fails(e); };
  const auto part = [&](const AffineForm<B>& x, const auto& wanted) {
    return gather(x, make_ids(shape.size(), [&](Index e) { return wanted(e) ? e : -1; }), shape);
  };
  AffineForm<B> y = add(part(a, holds), part(b, fails));
  bool is_settled = true;
  for (Index e = 0; e < shape.size(); ++e) is_settled = is_settled && !is_open(e);
  if (is_settled) return y;
  // An open entry is the mean of the two, give or take half their difference. An undefined condition leaves it
  // unbounded.
  const AffineForm<B> half_a = scale(part(a, is_open), 0.5), half_b = scale(part(b, is_open), 0.5);
  Eigen::VectorXd gaps = to_vector(magnitudes(add(unrecorded(half_a), scale(unrecorded(half_b), -1.0)))) *
                         double{radius_padding<ScalarOf<B>>};
  for (Index e = 0; e < shape.size(); ++e) gaps[e] = is_finite(lower[e]) ? gaps[e] : infinity<double>;
  return add_box(add(std::move(y), add(half_a, half_b)), to_buffer<B>(gaps), "where");
}

}  // namespace detail

/// `a` where `condition` is over a half, as after a comparison that holds, and `b` elsewhere, with NumPy's
/// broadcasting. An operand may be unbounded where it is surely not chosen. Adds one symbol for each entry that can go
/// either way.
template <Zonotope Z>
Z where(Z condition, Z a, Z b) {
  detail::match_shapes("where", condition, a, b);
  if (detail::is_traced(condition, a, b))
    return detail::traced_step<Z>(detail::op::Select{}, {condition, a, b}, a.shape());
  return Z(detail::selected(form_of(condition), form_of(a), form_of(b), a.shape()));
}

}  // namespace deept
