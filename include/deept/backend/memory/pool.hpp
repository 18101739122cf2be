#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <limits>
#include <map>
#include <memory>
#include <mutex>

#include <deept/error.hpp>

namespace deept::detail {

/// Keeps freed memory for the next request. A pass asks for the same few large sizes again and again, and fresh pages
/// cost more than the arithmetic done on them. What the pool holds, in use and idle, exceeds the most that was
/// ever in use at once by at most a half, and by at most 128 MiB or a 16th.
///
/// `Memory` has `static void* acquire(std::size_t)`, which returns null when memory is short,
/// `static void release(void*, std::size_t) noexcept` and `[[noreturn]] static void exhausted(std::size_t)`.
template <class Memory>
class Pool {
 public:
  static std::shared_ptr<void> allocate(std::size_t bytes) {
    const std::shared_ptr<Pool>& pool = instance();
    const auto [capacity, data] = pool->take(rounded(bytes));
    return {data, [owner = pool, size = capacity](void* freed) { owner->give_back(size, freed); }};
  }

  /// Counts `bytes` that are allocated elsewhere against the limit, for as long as the result lives.
  static std::shared_ptr<void> reserve(std::size_t bytes) {
    const std::shared_ptr<Pool>& pool = instance();
    {
      const std::scoped_lock lock(pool->mutex_);
      pool->require_room(bytes);
      pool->used_bytes_ += bytes;
      pool->trim(pool->limit_ - pool->used_bytes_);
    }
    return {nullptr, [owner = pool, bytes](void*) {
              const std::scoped_lock lock(owner->mutex_);
              owner->used_bytes_ -= bytes;
            }};
  }

  /// From now on, a request that would put more than `bytes` in use throws `MemoryError`.
  static void set_limit(std::size_t bytes) {
    const std::scoped_lock lock(instance()->mutex_);
    instance()->limit_ = bytes;
    instance()->trim(0);
  }

  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { trim(0); }

 private:
  /// Each allocation shares ownership of the pool, so a static zonotope may outlive this variable.
  static const std::shared_ptr<Pool>& instance() {
    static const std::shared_ptr<Pool> pool = std::make_shared<Pool>();
    return pool;
  }

  /// Eight size classes for each power of two.
  static std::size_t rounded(std::size_t bytes) {
    const std::size_t step = std::max<std::size_t>(256, std::bit_floor(bytes) / 8);
    return (bytes / step + 1) * step;
  }

  void require_room(std::size_t bytes) const {
    if (used_bytes_ + bytes > limit_) throw MemoryError(used_bytes_ + bytes, limit_);
  }

  std::pair<std::size_t, void*> take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    require_room(bytes);
    std::pair<std::size_t, void*> found{bytes, nullptr};
    const std::size_t spare = std::min(bytes / 2, std::max(bytes / 8, std::size_t{1} << 23));
    if (auto fit = idle_.lower_bound(bytes); fit != idle_.end() && fit->first <= bytes + spare) {
      found = *fit;
      idle_bytes_ -= fit->first;
      idle_.erase(fit);
    }
    const std::size_t used = used_bytes_ + found.first;
    if (!found.second) {
      const std::size_t peak = std::max(peak_bytes_, used);
      trim(std::min(peak + std::min(peak / 2, std::max(peak / 16, std::size_t{1} << 27)), limit_) - used);
      found.second = Memory::acquire(bytes);
    }
    if (!found.second) {
      trim(0);
      found.second = Memory::acquire(bytes);
    }
    if (!found.second) Memory::exhausted(bytes);
    used_bytes_ = used;
    peak_bytes_ = std::max(peak_bytes_, used);
    return found;
  }

  void give_back(std::size_t bytes, void* data) {
    const std::scoped_lock lock(mutex_);
    idle_.emplace_hint(idle_.lower_bound(bytes), bytes, data);  // first in line, since it may still be in the cache
    idle_bytes_ += bytes;
    used_bytes_ -= bytes;
  }

  void trim(std::size_t limit) {
    while (idle_bytes_ > limit) {
      const auto largest = std::prev(idle_.end());
      Memory::release(largest->second, largest->first);
      idle_bytes_ -= largest->first;
      idle_.erase(largest);
    }
  }

  std::mutex mutex_;
  std::multimap<std::size_t, void*> idle_;
  std::size_t limit_ = std::numeric_limits<std::size_t>::max();
  std::size_t idle_bytes_ = 0;
  std::size_t used_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
};

}  // namespace deept::detail
