#pragma once

// Everything that only a GPU can run: CUDA's memory, launches and libraries. All work goes to the legacy default
// stream, whose order is what lets the pool hand out memory while earlier kernels are still queued.

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#error "deept's Thrust backend needs the legacy default stream"
#endif

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusolverDn.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <memory>
#include <type_traits>

#include <deept/backend/device/blas_call.hpp>
#include <deept/backend/device/threads.hpp>
#include <deept/error.hpp>

namespace deept::detail {

/// A team is one thread, a warp or a block. So those that CUB makes wait for one another all return early, or none.
template <class Fold>
__global__ void __launch_bounds__(threads_a_block) fold_kernel(Index teams, Fold fold) {
  using T = decltype(fold.of_lane(0, 0));
  using InBlock = cub::BlockReduce<T, threads_a_block>;
  using InWarp = cub::WarpReduce<T, threads_a_warp>;
  __shared__ typename InBlock::TempStorage of_block;
  __shared__ typename InWarp::TempStorage of_warps[threads_a_block / threads_a_warp];

  const int thread = static_cast<int>(threadIdx.x), lane = thread % fold.lanes;
  const Index team = Index{blockIdx.x} * (threads_a_block / fold.lanes) + thread / fold.lanes;
  if (team >= teams) return;
  T result = fold.of_lane(team, lane);
  if (fold.lanes == threads_a_block) result = InBlock(of_block).Reduce(result, fold.combine);
  if (fold.lanes == threads_a_warp) result = InWarp(of_warps[thread / threads_a_warp]).Reduce(result, fold.combine);
  if (lane == 0) fold.finish(team, result);
}

class CudaDevice {
 public:
  static constexpr Index tile_size = gpu_tile_size;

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

  static void* pinned(std::size_t bytes) {
    void* data = nullptr;
    check(cudaMallocHost(&data, bytes), "cudaMallocHost");
    return data;
  }

  static void queue_upload(void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice), "cudaMemcpyAsync");
  }

  static void wait() { check(cudaStreamSynchronize(nullptr), "cudaStreamSynchronize"); }

  /// It waits for the queued kernels, and so reports their failures.
  static void download(void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost), "cudaMemcpy");
  }

  template <class F>
  static void launch(Index threads, const F& f) {
    try {
      thrust::for_each_n(thrust::cuda::par_nosync, thrust::counting_iterator<Index>(0), threads, f);
    } catch (const thrust::system_error& error) {
      throw DeviceError(error.what());
    }
  }

  template <class Fold>
  static void fold(Index teams, const Fold& fold) {
    fold_kernel<<<blas_size(parts_of(teams * fold.lanes, threads_a_block)), threads_a_block>>>(teams, fold);
    check(cudaGetLastError(), "a reduction's launch");
  }

  static void factor(const FactorCall& c) {
    check(
        cusolverDnDpotrfBatched(solver(), CUBLAS_FILL_MODE_LOWER, c.order, c.matrices, c.order, c.statuses, c.batches),
        "cusolverDnDpotrfBatched");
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
  static void check(cusolverStatus_t status, const char* call) {
    require<DeviceError>(status == CUSOLVER_STATUS_SUCCESS, call, ": status ", static_cast<int>(status));
  }

  /// A library's handle, which destroys itself.
  template <class Context, class Status>
  static std::shared_ptr<Context> made(Status (*create)(Context**), Status (*destroy)(Context*), const char* call) {
    Context* created = nullptr;
    check(create(&created), call);
    return std::shared_ptr<Context>(created, destroy);
  }

  static cusolverDnHandle_t solver() {
    thread_local const auto owned = made(cusolverDnCreate, cusolverDnDestroy, "cusolverDnCreate");
    return owned.get();
  }

  static cublasHandle_t handle() {
    thread_local const auto owned = [] {
      const auto blas = made(cublasCreate, cublasDestroy, "cublasCreate");
      // Pedantic mode rules out TF32 and emulated arithmetic, whose 10 bits of mantissa would void the bounds.
      check(cublasSetMathMode(blas.get(), CUBLAS_PEDANTIC_MATH), "cublasSetMathMode");
      return blas;
    }();
    return owned.get();
  }
};

}  // namespace deept::detail
