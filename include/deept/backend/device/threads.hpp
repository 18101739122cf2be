#pragma once

#include <cstdint>

#include <deept/backend/backend.hpp>

// What one GPU thread does in each of a device's primitives.

namespace deept::detail {

inline constexpr Index gpu_tile_size = Index{1} << 27;
inline constexpr int threads_a_warp = 32;
inline constexpr int threads_a_block = 256;

/// The most terms that one thread sums. A longer sum is split among threads.
inline constexpr Index terms_a_thread = 256;

DEEPT_HD constexpr Index parts_of(Index whole, Index part) { return (whole + part - 1) / part; }

template <class F>
struct AtCell {
  Index columns;
  F f;

  DEEPT_HD void operator()(Index i) const {
    // A GPU divides 32-bit numbers several times faster.
    const bool small = (i | columns) >> 32 == 0;
    const Index row = small ? static_cast<std::uint32_t>(i) / static_cast<std::uint32_t>(columns) : i / columns;
    f(row, i - row * columns);
  }
};

/// A fold of each row in `parts`. Each part has a team of `lanes` neighbouring threads, which read neighbouring
/// columns. The device combines what the lanes of a team return, and hands that to `finish`.
template <class T, class Combine, class F, class Store>
struct Fold {
  Index columns;
  Index parts;
  int lanes;   ///< 1, `threads_a_warp` or `threads_a_block`
  T* partial;  ///< for the results of the parts, if there are several
  Combine combine;
  F f;
  Store store;

  DEEPT_HD T of_lane(Index team, int lane) const {
    const Index row = team / parts;
    T result = 0;
    for (Index column = team % parts * lanes + lane; column < columns; column += parts * lanes)
      result = combine(result, T(f(row, column)));
    return result;
  }

  DEEPT_HD void finish(Index team, T result) const {
    if (parts > 1) {
      partial[team] = result;
    } else {
      store(team, result);
    }
  }
};

/// A kernel that reads row-major matrices.
template <class T>
struct ReadAt {
  const T* data;
  Index rows;
  Index columns;

  DEEPT_HD T operator()(Index row, Index column) const { return data[row * columns + column]; }
  DEEPT_HD T operator()(Index group, Index row, Index column) const { return (*this)(group * rows + row, column); }
};

/// Sums every `parts`-th row of a group.
template <class T, class F>
struct SumColumn {
  Index rows;
  Index columns;
  Index parts;
  F f;
  T* out;

  DEEPT_HD void operator()(Index line, Index column) const {
    const Index group = line / parts;
    T sum = 0;
    for (Index row = line % parts; row < rows; row += parts) sum += f(group, row, column);
    out[line * columns + column] = sum;
  }
};

}  // namespace deept::detail
