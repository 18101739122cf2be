#pragma once

#include <algorithm>
#include <vector>

#include <deept/backend/host/dispatch.hpp>

namespace deept::detail {

/// A matrix product between rows that lie anywhere: `to[i] += sum_k weights[to[i].offset + from[k].offset] from[k]`.
/// The caller lists only the rows that matter, so neurons that are off cost nothing on either side.
class ScatteredProduct {
 public:
  static constexpr Index lanes = 8;  ///< of which each row has a whole number

  template <class T>
  struct Row {
    T* numbers;
    Index offset;
  };

  /// Adds the product, and clears both lists.
  void add(const double* weights, Index width) {
    if (!to.empty() && !from.empty()) multiply(weights, width);
    to.clear();
    from.clear();
  }

  std::vector<Row<double>> to;
  std::vector<Row<const double>> from;

 private:
  struct Kernel {
    const ScatteredProduct& rows;
    const double* weights;
    Index width;

    template <int Bytes>
    DEEPT_INLINE void run() const {
      constexpr Index each = Registers<double, Bytes>::lanes, depth = 128;
      constexpr int widest = Bytes == 64 ? 4 : 2;
      for (Index start = 0; start < std::ssize(rows.from); start += depth) {
        const Index end = std::min(start + depth, std::ssize(rows.from));
        Index lane = 0;
        for (; lane + widest * each <= width; lane += widest * each) strip<Bytes, widest, 4>(lane, start, end);
        if constexpr (Bytes == 64) {
          for (; lane + 2 * each <= width; lane += 2 * each) strip<Bytes, 2, 4>(lane, start, end);
          if (lane < width) strip<Bytes, 1, 8>(lane, start, end);
        }
      }
    }

    /// `Wide` registers of every result from `lane` on, `Tall` results at a time.
    template <int Bytes, int Wide, int Tall>
    DEEPT_INLINE void strip(Index lane, Index start, Index end) const {
      using R = Registers<double, Bytes>;
      const Index count = std::ssize(rows.to);
      for (Index first = 0; first < count; first += Tall) {
        const double* weight[Tall];
        DEEPT_UNROLL
        for (int i = 0; i < Tall; ++i) weight[i] = weights + rows.to[std::min(first + i, count - 1)].offset;
        typename R::Register sums[Tall][Wide] = {}, terms[Wide];
        for (Index k = start; k < end; ++k) {
          const auto [numbers, offset] = rows.from[k];
          DEEPT_UNROLL
          for (int j = 0; j < Wide; ++j) R::load(terms[j], numbers + lane + j * R::lanes);
          DEEPT_UNROLL
          for (int i = 0; i < Tall; ++i) {
            DEEPT_UNROLL
            for (int j = 0; j < Wide; ++j) sums[i][j] += weight[i][offset] * terms[j];
          }
        }
        DEEPT_UNROLL
        for (int i = 0; i < Tall; ++i) {
          DEEPT_UNROLL
          for (int j = 0; j < Wide; ++j) {
            if (first + i >= count) break;
            double* result = rows.to[first + i].numbers + lane + j * R::lanes;
            R::load(terms[0], result);
            R::store(terms[0] + sums[i][j], result);
          }
        }
      }
    }
  };

  [[gnu::noinline]] void multiply(const double* weights, Index width) const {
    run_with_widest_registers(Kernel{*this, weights, width});
  }
};

/// `count`, rounded up to whole registers of a `ScatteredProduct`.
inline Index in_lanes(Index count) {
  return (count + ScatteredProduct::lanes - 1) / ScatteredProduct::lanes * ScatteredProduct::lanes;
}

}  // namespace deept::detail
