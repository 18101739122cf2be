#pragma once

#include <algorithm>
#include <vector>

#include <deept/domain/bounds.hpp>
#include <deept/transformers/reshape.hpp>

namespace deept {
namespace detail {

/// The winner of each run is its leader at the centre, or an entry that the leader does not surely beat.
template <Backend B>
AffineForm<B> index_of_largest(const AffineForm<B>& x, const Shape& shape, bool last_of_ties) {
  const Index runs = shape.size(), length = x.size() / runs;
  const Eigen::VectorXd centres = to_vector(x.centre);
  const auto wins_tie = [&](Index a, Index b) { return last_of_ties ? a >= b : a <= b; };
  std::vector<Index> leaders(runs);
  for (Index e = 0; e < x.size(); ++e) {
    Index& leader = leaders[e / length];
    if (e % length == 0 || centres[e] > centres[leader] || (centres[e] == centres[leader] && last_of_ties)) leader = e;
  }
  const Ids leader_of = make_ids(x.size(), [&](Index e) { return leaders[e / length]; });
  const AffineForm<B> leads = add(gather(unrecorded(x), leader_of, x.shape), scale(unrecorded(x), -1.0));
  const auto least = ends(leads.centre, times(radii(leads), radius_padding<ScalarOf<B>>), -1).to_host();
  Eigen::VectorXd middles(runs), halves(runs);
  for (Index run = 0; run < runs; ++run) {
    Index first = leaders[run], last = first;
    bool is_defined = true;
    for (Index e = run * length; e < (run + 1) * length; ++e) {
      is_defined = is_defined && is_finite(least[e]);
      if (least[e] > 0 || (least[e] == 0 && wins_tie(leaders[run], e))) continue;
      first = std::min(first, e);
      last = std::max(last, e);
    }
    halves[run] = static_cast<double>(last - first) / 2;
    middles[run] = is_defined ? static_cast<double>(first % length) + halves[run] : not_a_number<double>;
  }
  AffineForm<B> y{shape, to_buffer<B>(middles)};
  return add_box(x.rigorous() ? made_rigorous(std::move(y)) : std::move(y), to_buffer<B>(halves), "arg max");
}

}  // namespace detail

/// The index of each row's first largest entry, as a number. The last extent becomes 1. Adds one symbol for each row
/// whose winner can change. To certify a class, the logits themselves give tighter bounds.
template <Zonotope Z>
Z arg_max(const Z& x) {
  const Shape shape = x.shape().with(-1, 1);
  if (detail::is_traced(x)) return detail::traced_step<Z>(detail::op::ArgMax{}, {x}, shape);
  return Z(detail::index_of_largest(form_of(x), shape, false));
}

}  // namespace deept
