#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

#include <deept/backend/backend.hpp>
#include <deept/backend/time_limit.hpp>

namespace deept::detail {

/// Numbers in a backend's memory. Copies share them, so write only to a buffer that you made or that is `unique()`.
template <Backend B, class T = ScalarOf<B>>
class Buffer {
 public:
  Buffer() = default;
  // Inlined wherever a buffer is passed or unwound, these would take a good part of a program's time to compile.
  [[gnu::noinline]] Buffer(const Buffer&) = default;
  [[gnu::noinline]] Buffer& operator=(const Buffer&) = default;
  [[gnu::noinline]] Buffer& operator=(Buffer&&) noexcept = default;
  Buffer(Buffer&&) noexcept = default;
  [[gnu::noinline]] ~Buffer() = default;

  /// Uninitialised. Throws `Interrupted` after the thread's `TimeLimit`.
  [[gnu::noinline]] explicit Buffer(Index size) : size_(size) {
    check_time_limit();
    memory_ = B::allocate(size * sizeof(T));
  }
  explicit Buffer(const std::vector<T>& values) : Buffer(std::ssize(values)) {
    if (size_ > 0) B::upload(data(), values.data(), size_ * sizeof(T));
  }

  T* data() const { return static_cast<T*>(memory_.get()); }
  Index size() const { return size_; }

  bool unique() const {
    const bool alone = memory_.use_count() == 1;
    std::atomic_thread_fence(std::memory_order_acquire);  // another thread may just have let go
    return alone;
  }

  /// Where to put a result of the same size whose every element depends on the matching one here alone.
  Buffer reusable() const { return unique() ? *this : Buffer(size_); }

  std::vector<T> to_host() const {
    std::vector<T> values(size_);
    if (size_ > 0) B::download(values.data(), data(), size_ * sizeof(T));
    return values;
  }

 private:
  std::shared_ptr<void> memory_;
  Index size_ = 0;
};

/// Calls `f(i)` for each `i` below `count`.
template <Backend B, class F>
void for_each_index(Index count, F f) {
  B::for_each(count, 1, [=] DEEPT_HD(Index i, Index) { f(i); });
}

/// The buffer of `f(i)`.
template <Backend B, class F>
Buffer<B> tabulate(Index count, F f) {
  Buffer<B> result(count);
  auto* out = result.data();
  for_each_index<B>(count, [=] DEEPT_HD(Index i) { out[i] = f(i); });
  return result;
}

/// The row-major matrix of `f(row, column)`.
template <Backend B, class F>
Buffer<B> tabulate(Index rows, Index columns, F f) {
  Buffer<B> result(rows * columns);
  auto* out = result.data();
  B::for_each(rows, columns, [=] DEEPT_HD(Index row, Index column) { out[row * columns + column] = f(row, column); });
  return result;
}

template <Backend B>
Buffer<B> filled(Index rows, Index columns, ScalarOf<B> value) {
  return tabulate<B>(rows, columns, [=] DEEPT_HD(Index, Index) { return value; });
}

template <Backend B>
Buffer<B> zeros(Index count) {
  return filled<B>(1, count, 0);
}

/// `a + factor * b`.
template <Backend B>
Buffer<B> plus(const Buffer<B>& a, const Buffer<B>& b, ScalarOf<B> factor = 1) {
  const auto *x = a.data(), *y = b.data();
  return tabulate<B>(1, a.size(), [=] DEEPT_HD(Index, Index i) { return x[i] + factor * y[i]; });
}

/// The sum of `parts`, each of `size` numbers, a few in each kernel. One part alone is shared, and not copied.
template <Backend B>
Buffer<B> sum_of(std::vector<Buffer<B>> parts, Index size) {
  if (parts.empty()) return zeros<B>(size);
  while (parts.size() > 1) {
    constexpr std::size_t at_once = 4;
    const std::size_t count = std::min(parts.size(), at_once);
    const auto last = [&](std::size_t k) {
      return parts.end()[-1 - static_cast<Index>(std::min(k, count - 1))].data();
    };
    const auto *a = last(0), *b = last(1), *c = last(2), *d = last(3);
    const Buffer<B> sum = tabulate<B>(1, size, [=] DEEPT_HD(Index, Index e) {
      const auto third = c[e], fourth = d[e];
      return a[e] + b[e] + (count > 2 ? third : 0) + (count > 3 ? fourth : 0);
    });
    parts.resize(parts.size() - count);
    parts.push_back(sum);
  }
  return parts[0];
}

template <Backend B>
Buffer<B> times(const Buffer<B>& a, ScalarOf<B> factor) {
  const auto* x = a.data();
  return tabulate<B>(1, a.size(), [=] DEEPT_HD(Index, Index i) { return factor * x[i]; });
}

/// The fold of `f(row, column)` over each row.
template <Backend B, class Combine, class F>
Buffer<B> fold_each_row(Index rows, Index columns, Combine combine, F f) {
  Buffer<B> result(rows);
  auto* out = result.data();
  B::reduce(rows, columns, combine, f, [=] DEEPT_HD(Index row, ScalarOf<B> value) { out[row] = value; });
  return result;
}

/// The `groups x columns` matrix of the sums of `f(group, row, column)` over the rows.
template <Backend B, class F>
Buffer<B> sum_over_rows(Index groups, Index rows, Index columns, F f) {
  Buffer<B> result(groups * columns);
  B::sum_rows(groups, rows, columns, f, result.data());
  return result;
}

}  // namespace deept::detail
