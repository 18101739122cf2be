#pragma once

#ifdef _OPENMP
#include <omp.h>
#define DEEPT_PRAGMA(text) _Pragma(#text)
#define DEEPT_OMP(directive) DEEPT_PRAGMA(omp directive)
#ifdef __clang__
// `omp simd` is leave to vectorise, which not every kernel can use. Clang warns of that without a place in the source,
// so the warning cannot be turned back on after this header.
#pragma clang diagnostic ignored "-Wpass-failed"
#endif
#else
#define DEEPT_OMP(directive)
#endif

#if defined(__GNUC__) && !defined(__CUDACC__)
#define DEEPT_UNROLL _Pragma("GCC unroll 8")
#else
#define DEEPT_UNROLL
#endif

#include <cstddef>
#include <exception>
#include <vector>

#include <deept/backend/standard_arithmetic.hpp>
#include <deept/backend/time_limit.hpp>
#include <deept/error.hpp>

namespace deept {

namespace detail {

/// Calls `f(k)` for each `k` below `count`, on a thread each if that is `allowed`, and passes on the first exception.
template <class F>
void side_by_side(std::ptrdiff_t count, [[maybe_unused]] bool allowed, F f) {
  std::vector<std::exception_ptr> failures(count);
  const Deadline deadline = Deadline::of_this_thread();
  DEEPT_OMP(parallel for schedule(dynamic) if (allowed && count > 1))
  for (std::ptrdiff_t k = 0; k < count; ++k) {
    try {
      const StandardArithmetic arithmetic;
      const TimeLimit limit(deadline);
      f(k);
    } catch (...) {
      failures[k] = std::current_exception();
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace detail

/// Sets how many CPU threads the calling thread's later operations use. Results do not depend on the number.
/// Does nothing in a build without OpenMP.
inline void set_threads(int threads) {
  detail::require(threads > 0, "set_threads: threads must be positive, not ", threads);
#ifdef _OPENMP
  omp_set_num_threads(threads);
#endif
}

/// How many CPU threads the calling thread's operations use: by default, one for each core that the process may
/// run on.
inline int thread_count() {
#ifdef _OPENMP
  return omp_get_max_threads();
#else
  return 1;
#endif
}

}  // namespace deept
