#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include <deept/backend/eigen.hpp>
#include <deept/verify/circuit/circuit.hpp>

namespace deept::detail::circuit {

/// Rows of numbers for some indices, which get their room when they are first used. A pass through a few windows of a
/// convolution then stays within the cache.
class SparseRows {
 public:
  explicit SparseRows(Index indices) : place_(indices, -1) {}

  /// Drops all rows. Later ones have `width` numbers.
  void restart(Index width) {
    for (const Index i : used_) place_[i] = -1;
    used_.clear();
    width_ = width;
    if (const Index needed = std::ssize(place_) * width; needed > room_) {
      reserved_ = Pool<HostMemory>::allocate((room_ = needed) * sizeof(double) + cache_line);
      void* start = reserved_.get();
      std::size_t bytes = room_ * sizeof(double) + cache_line;
      numbers_ = static_cast<double*>(std::align(cache_line, 1, start, bytes));
    }
  }

  bool has(Index i) const { return place_[i] >= 0; }
  const double* at(Index i) const { return numbers_ + place_[i] * width_; }

  /// Zeros at first.
  double* operator[](Index i) {
    if (!has(i)) {
      place_[i] = static_cast<std::int32_t>(used_.size());
      used_.push_back(i);
      fill_columns(numbers_ + place_[i] * width_, width_, 0);
    }
    return numbers_ + place_[i] * width_;
  }

 private:
  static constexpr std::size_t cache_line = 64;

  Ids place_;
  std::vector<Index> used_;
  Index width_ = 0;
  Index room_ = 0;
  std::shared_ptr<void> reserved_;
  double* numbers_ = nullptr;
};

}  // namespace deept::detail::circuit
