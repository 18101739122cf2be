#pragma once

#include <deept/backend/host/product_kernels.hpp>

namespace deept::detail {

#if defined(__x86_64__) && !defined(__AVX512F__)
template <class Kernel>
[[gnu::target("avx512f,fma")]] void run_with_avx512(const Kernel& kernel) {
  kernel.template run<64>();
}
#endif
#if defined(__x86_64__) && !defined(__AVX2__)
template <class Kernel>
[[gnu::target("avx2,fma")]] void run_with_avx2(const Kernel& kernel) {
  kernel.template run<32>();
}
#endif

/// Calls `kernel.run<Bytes>()`, which must be `DEEPT_INLINE`, for the widest registers that the CPU has, whatever the
/// compiler's flags allow.
template <class Kernel>
void run_with_widest_registers(const Kernel& kernel) {
#if defined(__x86_64__) && !defined(__AVX512F__)
  if (__builtin_cpu_supports("avx512f")) return run_with_avx512(kernel);
#endif
#if defined(__x86_64__) && !defined(__AVX2__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_with_avx2(kernel);
#endif
#if defined(__AVX512F__)
  kernel.template run<64>();
#elif defined(__AVX2__)
  kernel.template run<32>();
#else
  kernel.template run<16>();
#endif
}

}  // namespace deept::detail
