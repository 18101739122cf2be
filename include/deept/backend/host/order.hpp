#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include <deept/backend/backend.hpp>

namespace deept::detail {

inline std::vector<Index> ascending_order(const std::vector<double>& keys) {
  std::vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return keys[a] < keys[b]; });
  return order;
}

/// The indices below `count`, from the least `key(index)` up, with ties in their own order.
template <class Key>
std::vector<Index> ascending_order(Index count, Key key) {
  std::vector<double> keys(count);
  for (Index i = 0; i < count; ++i) keys[i] = static_cast<double>(key(i));
  return ascending_order(keys);
}

}  // namespace deept::detail
