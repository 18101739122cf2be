#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstring>

#include <deept/backend/backend.hpp>
#include <deept/backend/host/cholesky.hpp>
#include <deept/backend/host/product.hpp>
#include <deept/backend/memory/host_memory.hpp>
#include <deept/backend/memory/pool.hpp>
#include <deept/backend/openmp.hpp>

static_assert(EIGEN_VERSION_AT_LEAST(3, 4, 0), "deept needs Eigen 3.4 or later");

namespace deept {
namespace detail {

/// Folds `f(0), ..., f(count - 1)` in independent lanes, which vectorises without leave to reorder a sum.
template <class T, class Combine, class F>
T fold_in_lanes(Index count, Combine combine, F f) {
  constexpr Index lanes = 8;
  T result = 0;
  Index i = 0;
  if (count >= lanes) {
    T a[lanes] = {}, b[lanes] = {};
    for (; i + 2 * lanes <= count; i += 2 * lanes) {
      DEEPT_OMP(simd)
      for (Index k = 0; k < lanes; ++k) {
        a[k] = combine(a[k], T(f(i + k)));
        b[k] = combine(b[k], T(f(i + lanes + k)));
      }
    }
    for (Index k = 0; k < lanes; ++k) a[k] = combine(a[k], b[k]);
    for (Index k = 0; k < lanes / 2; ++k) a[k] = combine(a[k], a[k + lanes / 2]);
    result = combine(combine(a[0], a[2]), combine(a[1], a[3]));
  }
  for (; i < count; ++i) result = combine(result, T(f(i)));
  return result;
}

}  // namespace detail

/// Limits the memory that the tensors and zonotopes of `EigenBackend` and imported graphs hold, in all threads
/// together. Their indices and backward passes need up to half as much again. At the limit `certify` keeps fewer
/// symbols, and anything else throws `MemoryError`.
inline void set_memory_limit(std::size_t bytes) { detail::Pool<detail::HostMemory>::set_limit(bytes); }

/// The CPU backend: a matrix product and vectorised loops, shared among OpenMP threads.
template <std::floating_point T>
struct EigenBackend {
  using Scalar = T;
  using RunsOnHost = void;
  static constexpr Index tile_size = Index{1} << 19;

  static std::shared_ptr<void> allocate(std::size_t bytes) { return detail::Pool<detail::HostMemory>::allocate(bytes); }
  static void upload(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
  static void download(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

  template <class F>
  static void for_each(Index rows, Index columns, F f) {
    const bool shared = worth_threads(rows, columns);
    DEEPT_OMP(parallel firstprivate(f) if (shared)) {
      const StandardArithmetic arithmetic(shared);
      DEEPT_OMP(for nowait)
      for (Index row = 0; row < rows; ++row) {
        DEEPT_OMP(simd)
        for (Index column = 0; column < columns; ++column) f(row, column);
      }
    }
  }

  template <class Combine, class F, class Store>
  static void reduce(Index rows, Index columns, Combine combine, F f, Store store) {
    const bool shared = worth_threads(rows, columns);
    DEEPT_OMP(parallel firstprivate(f, store) if (shared)) {
      const StandardArithmetic arithmetic(shared);
      DEEPT_OMP(for nowait)
      for (Index row = 0; row < rows; ++row) {
        store(row, detail::fold_in_lanes<T>(columns, combine, [&](Index column) { return f(row, column); }));
      }
    }
  }

  template <class F>
  static void sum_rows(Index groups, Index rows, Index columns, F f, T* out) {
    constexpr Index tile = 1024;
    const Index tiles = (columns + tile - 1) / tile;
    const bool shared = worth_threads(groups * rows, columns);
    DEEPT_OMP(parallel firstprivate(f) if (shared)) {
      const StandardArithmetic arithmetic(shared);
      DEEPT_OMP(for nowait)
      for (Index task = 0; task < groups * tiles; ++task) {
        const Index group = task / tiles;
        const Index first = task % tiles * tile;
        const Index last = std::min(first + tile, columns);
        T* sums = out + group * columns;
        std::fill(sums + first, sums + last, T(0));
        for (Index row = 0; row < rows; ++row) {
          DEEPT_OMP(simd)
          for (Index column = first; column < last; ++column) sums[column] += f(group, row, column);
        }
      }
    }
  }

  static void multiply(const MatrixProduct<T>& product) { detail::multiply_on_host(product); }
  static void factor(const CholeskyBatch<T>& batch) { detail::factor_on_host(batch); }

 private:
  /// A row costs about as much to start as 8 columns do to run.
  static bool worth_threads(Index rows, Index columns) { return rows * (columns + 8) > 32'768; }
};

}  // namespace deept
