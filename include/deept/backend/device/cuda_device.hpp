#pragma once

// Everything that only a GPU can run: CUDA's memory and cuBLAS. All work goes to the legacy default stream, whose
// order is what lets the pool hand out memory while earlier kernels are still queued.

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#error "deept's Thrust backend needs the legacy default stream"
#endif

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <thrust/system/cuda/execution_policy.h>

#include <memory>
#include <type_traits>

#include <deept/backend/device/blas_call.hpp>
#include <deept/error.hpp>

namespace deept::detail {

class CudaDevice {
 public:
  static constexpr Index tile_size = Index{1} << 27;
  static constexpr Index lanes = 256;

  static auto policy() { return thrust::cuda::par_nosync; }

  static void* acquire(std::size_t bytes) {
    void* data = nullptr;
    const cudaError_t status = cudaMalloc(&data, bytes);
    if (status == cudaErrorMemoryAllocation) {
      static_cast<void>(cudaGetLastError());  // or the next launch would report it again
      return nullptr;
    }
    check(status, "no usable GPU: cudaMalloc");
    return data;
  }

  /// Fails only after an error that an earlier call has reported, or once the runtime has shut down.
  static void release(void* data, std::size_t) noexcept { static_cast<void>(cudaFree(data)); }

  [[noreturn]] static void exhausted(std::size_t bytes) {
    throw DeviceError(concat("the GPU is out of memory: it has no room for another ", bytes, " bytes"));
  }

  /// A copy to the host waits for the queued kernels, and so reports their failures.
  static void copy(void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "cudaMemcpy");
  }

  template <class T>
  static void gemm(const BlasCall<T>& c) {
    const auto call = [&](auto function) {
      const T one = 1;
      check(function(handle(), c.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, c.m, c.n, c.k, &one, c.a, c.lda,
                     c.stride_a, c.b, c.ldb, c.stride_b, &c.beta, c.c, c.ldc, c.stride_c, c.batches),
            "cublasGemmStridedBatched");
    };
    if constexpr (std::is_same_v<T, float>) {
      call(cublasSgemmStridedBatched);
    } else {
      call(cublasDgemmStridedBatched);
    }
  }

 private:
  static void check(cudaError_t status, const char* call) {
    require<DeviceError>(status == cudaSuccess, call, ": ", cudaGetErrorString(status));
  }
  static void check(cublasStatus_t status, const char* call) {
    require<DeviceError>(status == CUBLAS_STATUS_SUCCESS, call, ": ", cublasGetStatusString(status));
  }

  static cublasHandle_t handle() {
    using Handle = std::unique_ptr<cublasContext, decltype(&cublasDestroy)>;
    thread_local const Handle owned = [] {
      cublasHandle_t created = nullptr;
      check(cublasCreate(&created), "cublasCreate");
      Handle result(created, &cublasDestroy);
      // Pedantic mode rules out TF32 and emulated arithmetic, whose 10 bits of mantissa would void the bounds.
      check(cublasSetMathMode(created, CUBLAS_PEDANTIC_MATH), "cublasSetMathMode");
      return result;
    }();
    return owned.get();
  }
};

}  // namespace deept::detail
