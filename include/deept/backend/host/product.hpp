#pragma once

#include <algorithm>
#include <type_traits>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include <deept/backend/host/dispatch.hpp>

// The CPU's matrix product. Nearly all of a pass is a small matrix times a very wide one that is not in the cache.
// Eigen's general product repacks the small one for every tile, walks the wide one by columns and clears the result
// first. It also uses only the instructions that the compiler's flags allow, whereas this picks them when it runs.

namespace deept::detail {

template <class T>
struct TileKernel {
  const ProductTile<T>& tile;

  template <int Bytes>
  DEEPT_INLINE void run() const {
    constexpr Index rows_worth_transposing = 128;
    const MatrixProduct<T>& p = tile.product;
    if (p.transpose_b && p.rows < rows_worth_transposing && p.depth >= Registers<T, Bytes>::lanes) {
      DotKernel<T, Bytes>(tile).multiply();
    } else {
      PanelKernel<T, Bytes>(tile).multiply();
    }
  }
};

/// While this lives, float32 numbers below 1e-38 count as 0. A saturated softmax makes many, and on Intel's CPUs each
/// costs as much as a hundred others. Float64 keeps them, as rigorous arithmetic assumes.
struct WithoutSubnormals {
#ifdef __x86_64__
  unsigned before = _mm_getcsr();

  WithoutSubnormals() { _mm_setcsr(before | 0x8040); }
  WithoutSubnormals(const WithoutSubnormals&) = delete;
  WithoutSubnormals& operator=(const WithoutSubnormals&) = delete;
  ~WithoutSubnormals() { _mm_setcsr(before); }
#endif
};

/// With the widest registers that the CPU has.
template <class T>
void multiply_tile(const ProductTile<T>& tile) {
  [[maybe_unused]] const std::conditional_t<sizeof(T) == 4, WithoutSubnormals, std::false_type> guard{};
  run_with_widest_registers(TileKernel<T>{tile});
}

/// A batch of products, with no look at the clock.
template <class T>
void multiply_on_this_thread(const MatrixProduct<T>& p) {
  for (Index batch = 0; batch < p.outer * p.inner; ++batch) {
    for (Index first = 0; first < p.columns; first += ProductTile<T>::widest) multiply_tile<T>({p, batch, first});
  }
}

/// The same, with its tiles dealt out to the threads if it is large.
template <class T>
void multiply_on_host(const MatrixProduct<T>& p) {
  constexpr Index terms_per_move = 16, terms_worth_threads = 200'000, few_batches = 8;
  const Index batches = p.outer * p.inner;
  const Index terms_per_column = p.rows * p.depth + terms_per_move * std::max(p.rows - p.depth, Index{0});
  if (batches * p.columns * terms_per_column <= terms_worth_threads) return multiply_on_this_thread(p);
  // A few long products would keep few threads busy.
  const Index width = ProductTile<T>::widest / (p.transpose_b && batches < few_batches ? 4 : 1);
  const Index tiles = (p.columns + width - 1) / width, tasks = batches * tiles;
  const Deadline deadline = Deadline::of_this_thread();
  DEEPT_OMP(parallel) {
    const StandardArithmetic arithmetic;
    DEEPT_OMP(for schedule(guided) nowait)
    for (Index task = 0; task < tasks; ++task) {
      if (!deadline.passed()) multiply_tile<T>({p, task / tiles, task % tiles * width, width});
    }
  }
  check_time_limit();  // so that no one sees a product with tiles left out
}

}  // namespace deept::detail
