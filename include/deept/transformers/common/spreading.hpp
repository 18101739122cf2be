#pragma once

#include <vector>

#include <deept/transformers/window.hpp>

// A transposed convolution is a plain one, with its filters reversed, on an input that has zeros between its entries.

namespace deept::detail {

/// Along spatial axis `a`, the index that each index of the spread input takes, or -1 for a zero. The window's pads cut
/// the result, and one that is negative lengthens it.
inline std::vector<Index> spread_picks(const Window& window, std::size_t a, Index extent) {
  constexpr Index longest = Index{1} << 24;
  const auto number = [](const std::vector<Index>& list, std::size_t k, Index fallback) {
    const Index value = list.empty() ? fallback : list[k];
    require(std::abs(value) <= longest && (fallback == 0 || value > 0), "transposed convolution: ", value,
            " is out of range");
    return value;
  };
  const std::size_t rank = window.size.size();
  const auto fits = [](const std::vector<Index>& list, std::size_t size) {
    return list.empty() || list.size() == size;
  };
  require(fits(window.strides, rank) && fits(window.dilations, rank) && fits(window.pads, 2 * rank),
          "transposed convolution: the window's lists do not suit its ", rank, " axes");
  const Index stride = number(window.strides, a, 1),
              reach = (number(window.size, a, 1) - 1) * number(window.dilations, a, 1);
  const Index before = reach - number(window.pads, a, 0), after = reach - number(window.pads, rank + a, 0);
  const Index length = before + (extent - 1) * stride + 1 + after;
  require(reach < length && length <= longest, "transposed convolution: its result would have ", length - reach,
          " entries along an axis");
  std::vector<Index> picks(length, -1);
  for (Index k = 0; k < extent; ++k) {
    if (const Index place = before + k * stride; 0 <= place && place < length) picks[place] = k;
  }
  return picks;
}

/// The shape of the plain convolution's weight, from `channels x (outputs / groups) x taps`.
inline Shape reversed_filter_shape(const Shape& weight, Index groups) {
  require(weight.rank() > 2 && groups > 0 && weight[0] % groups == 0, "transposed convolution: weight of shape ",
          weight, " does not split into ", groups, " groups");
  return weight.with(1, weight[0] / groups).with(0, weight[1] * groups);
}

/// The entry of the weight that each entry of that takes.
inline Ids reversed_filter_ids(const Shape& weight, Index groups) {
  const Index taps = weight.stride(1), inputs = weight[0] / groups, outputs = weight[1];
  return make_ids(weight.size(), [&](Index e) {
    const Index input = e / taps % inputs, output = e / taps / inputs;
    return ((output / outputs * inputs + input) * outputs + output % outputs) * taps + taps - 1 - e % taps;
  });
}

}  // namespace deept::detail
