#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <deept/backend/backend.hpp>

namespace deept::detail {

/// Index `i` of a resized axis lies at `(step i + start) / divisor` on the old one. Each of the three is a small whole
/// number or a float32, so the remainder of that quotient is exact.
struct Resampling {
  double step;
  double start;
  double divisor;

  /// The middles of the pixels keep their places, when `more` of them take the room of `fewer`.
  static Resampling of_centres(double fewer, double more) { return {2 * fewer, fewer - more, 2 * more}; }
  /// The first and last pixels keep theirs.
  static Resampling of_corners(double from, double to) {
    return to > 1 ? Resampling{from - 1, 0, to - 1} : Resampling{0, 0, 1};
  }

  /// The old index at or before the place of `i`, and the remainder, from 0 up to `divisor`.
  std::pair<Index, double> place_of(Index i, Index extent) const {
    const double scaled =
        std::clamp(step * static_cast<double>(i) + start, 0.0, static_cast<double>(extent - 1) * divisor);
    const double rest = std::fmod(scaled, divisor);
    return {std::llround((scaled - rest) / divisor), rest};
  }
};

/// The two neighbours of each new index, with weights that were rounded once.
struct LinearTaps {
  LinearTaps(const Resampling& resampling, Index from, Index to) {
    for (Index i = 0; i < to; ++i) {
      const auto [below, rest] = resampling.place_of(i, from);
      picks[0].push_back(below);
      picks[1].push_back(rest > 0 ? below + 1 : -1);
      weights[0].push_back((resampling.divisor - rest) / resampling.divisor);
      weights[1].push_back(rest / resampling.divisor);
    }
  }

  std::vector<Index> picks[2];
  std::vector<double> weights[2];
};

}  // namespace deept::detail
