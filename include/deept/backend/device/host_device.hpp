#pragma once

#include <thrust/execution_policy.h>

#include <Eigen/Core>
#include <cstring>

#include <deept/backend/device/blas_call.hpp>
#include <deept/backend/memory/host_memory.hpp>
#include <deept/error.hpp>

namespace deept::detail {

/// Stands in for `CudaDevice` when Thrust's device system runs on the CPU.
struct HostDevice : HostMemory {
  static constexpr Index tile_size = Index{1} << 19;
  static constexpr Index lanes = 8;

  static auto policy() { return thrust::device; }
  static void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

  /// Takes what cuBLAS takes and refuses what it refuses, so tests on a CPU cover the arguments that a GPU would get.
  template <class T>
  static void gemm(const BlasCall<T>& c) {
    require<DeviceError>(c.lda >= (c.transpose_a ? c.k : c.m) && c.ldb >= c.k && c.ldc >= c.m,
                         "gemm: a leading dimension is too small");
    using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
    using Stride = Eigen::OuterStride<>;
    using Input = Eigen::Map<const Matrix, Eigen::Unaligned, Stride>;
    for (Index i = 0; i < c.batches; ++i) {
      const Input a(c.a + i * c.stride_a, c.transpose_a ? c.k : c.m, c.transpose_a ? c.m : c.k, Stride(c.lda));
      const Input b(c.b + i * c.stride_b, c.k, c.n, Stride(c.ldb));
      Eigen::Map<Matrix, Eigen::Unaligned, Stride> result(c.c + i * c.stride_c, c.m, c.n, Stride(c.ldc));
      if (c.beta == 0) result.setZero();
      result.noalias() += (c.transpose_a ? Matrix(a.transpose()) : Matrix(a)) * b;
    }
  }
};

}  // namespace deept::detail
