#pragma once

#include <utility>
#include <vector>

#include <deept/domain/bounds.hpp>
#include <deept/transformers/convolution.hpp>
#include <deept/transformers/relu.hpp>

// Pooling of each channel of `(channels, ...)`. Both kinds throw if the window does not fit, or sees only padding.

namespace deept {

/// Whether an average's divisor counts the zeros of the padding.
enum class Padding { counted, ignored };

namespace detail {

/// What the sum of each window of a channel is divided by.
inline std::vector<double> window_counts(const Taps& taps, Padding padding) {
  const Index least = padding == Padding::counted ? Taps::padding : 0;
  std::vector<double> counts(taps.positions());
  for (Index position = 0; position < taps.positions(); ++position) {
    for (Index tap = 0; tap < taps.count(); ++tap) counts[position] += taps.place(position, tap) >= least ? 1 : 0;
    require(counts[position] > 0, "pooling: a window sees only padding");
  }
  return counts;
}

/// The larger of entries `first[e]` and `second[e]` of `x`, as `leader + relu(other - leader)`. The leader is the one
/// whose range starts higher, and stands alone where the other cannot reach it. So a huge loser, such as a masked
/// entry, enters no sum.
template <Backend B>
AffineForm<B> larger_entries(const AffineForm<B>& x, Ids first, Ids second, const Shape& shape) {
  const Buffer<B> reach = times(radii(x), static_cast<ScalarOf<B>>(padded(ScalarOf<B>(1))));
  const auto lower = ends(x.centre, reach, -1).to_host(), upper = ends(x.centre, reach, 1).to_host();
  Ids leaders, others, place_of_gain(first.size(), -1);
  for (std::size_t e = 0; e < first.size(); ++e) {
    if (lower[second[e]] > lower[first[e]]) std::swap(first[e], second[e]);
    if (first[e] == second[e] || upper[second[e]] <= lower[first[e]]) continue;
    place_of_gain[e] = static_cast<std::int32_t>(leaders.size());
    leaders.push_back(first[e]);
    others.push_back(second[e]);
  }
  if (leaders.empty()) return gather(x, first, shape);
  const Shape open{std::ssize(leaders)};
  const AffineForm<B> gains = relu(add(gather(x, others, open), scale(gather(x, leaders, open), -1.0)));
  return add(gather(x, first, shape), gather(gains, place_of_gain, shape));
}

/// A knock-out among the taps. Each round is one step for all windows.
template <Backend B>
AffineForm<B> max_pool(AffineForm<B> x, const Window& window) {
  const Taps taps(window, x.shape);
  window_counts(taps, Padding::ignored);
  const Shape shape = windowed(window, x.shape);
  const Index size = shape.size();
  Ids players = make_ids(taps.count() * size, [&](Index e) {
    return taps.entry_or_other(e % size / taps.positions(), e % taps.positions(), e / size);
  });
  for (Index count = taps.count(); count > 1;) {
    const Index pairs = (count + 1) / 2;
    const auto side = [&](Index second) {  // an odd one out meets itself
      const auto player = [&](Index e) {
        return players[std::min(e / size * 2 + second, count - 1) * size + e % size];
      };
      return make_ids(pairs * size, player);
    };
    x = larger_entries(x, side(0), side(1), {pairs, size});
    players = runs_of(1, pairs * size);
    count = pairs;
  }
  if (taps.count() == 1) return gather(x, players, shape);
  x.shape = shape;
  return x;
}

}  // namespace detail

/// The mean of each window. Exact.
template <Zonotope Z>
Z average_pool(Z x, const Window& window, Padding padding = Padding::counted) {
  const detail::Taps taps(window, x.shape());
  std::vector<double> shares = detail::window_counts(taps, padding);
  for (double& share : shares) share = 1 / share;
  const Index channels = x.shape()[0];
  const auto ones = detail::filled<BackendOf<Z>>(channels, taps.count(), 1);
  Z sums = detail::convolved(std::move(x), ones, channels, window, channels);
  const TensorOf<Z> factors(sums.shape().with(0, 1), shares);
  return std::move(sums) * factors;
}

/// The largest entry of each window. Adds one symbol for each comparison, of one fewer than the taps, that can go
/// either way. The comparisons see shared symbols, and a backward pass tunes them as it does any ReLU.
template <Zonotope Z>
Z max_pool(Z x, const Window& window) {
  if (detail::is_traced(x))
    return detail::traced_step<Z>(detail::op::MaxPool{x.shape(), window}, {x}, detail::windowed(window, x.shape()));
  return Z(detail::max_pool(form_of(std::move(x)), window));
}

}  // namespace deept
