#pragma once

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system_error.h>

#include <algorithm>
#include <cstdint>

#include <deept/backend/backend.hpp>
#include <deept/backend/device/thrust_kernels.hpp>
#include <deept/backend/memory/pool.hpp>

#if THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA
#include <deept/backend/device/cuda_device.hpp>
#define DEEPT_THRUST_SYSTEM on_gpu
#define DEEPT_THRUST_DEVICE detail::CudaDevice
#else
#include <deept/backend/device/host_device.hpp>
#define DEEPT_THRUST_SYSTEM on_cpu
#define DEEPT_THRUST_DEVICE detail::HostDevice
#endif

namespace deept {
// Each device system has its own namespace, so that a program which mixes them does not link one for the other.
inline namespace DEEPT_THRUST_SYSTEM {

/// The GPU backend: Thrust kernels and cuBLAS on the current CUDA device, which must stay the same throughout a
/// process. Compile with nvcc, or with any compiler and `THRUST_DEVICE_SYSTEM_OMP` to run the same kernels on the CPU.
/// A missing, failing or full device throws `DeviceError`.
template <std::floating_point T>
class ThrustBackend {
  using Device = DEEPT_THRUST_DEVICE;

 public:
  using Scalar = T;
  static constexpr Index tile_size = Device::tile_size;

  static std::shared_ptr<void> allocate(std::size_t bytes) { return detail::Pool<Device>::allocate(bytes); }
  static void upload(void* to, const void* from, std::size_t bytes) { Device::copy(to, from, bytes); }
  static void download(void* to, const void* from, std::size_t bytes) { Device::copy(to, from, bytes); }

  template <class F>
  static void for_each(Index rows, Index columns, F f) {
    if (rows == 0 || columns == 0) return;
    try {
      thrust::for_each_n(Device::policy(), thrust::counting_iterator<Index>(0), rows * columns,
                         detail::AtCell<F>{columns, f});
    } catch (const thrust::system_error& error) {
      throw DeviceError(error.what());
    }
  }

  /// Long rows are folded by neighbouring lanes, whose reads coalesce, and then the lanes are folded.
  template <class Combine, class F, class Store>
  static void reduce(Index rows, Index columns, Combine combine, F f, Store store) {
    const Index lanes = std::min(Index{Device::lanes}, std::max<Index>(columns / 64, 8));
    if (columns < 4 * lanes)
      return for_each(rows, 1, detail::FoldLane<T, Combine, F, Store>{columns, 1, combine, f, store});
    const auto memory = allocate(rows * lanes * sizeof(T));
    T* partial = static_cast<T*>(memory.get());
    using Write = detail::WriteAt<T>;
    using Read = detail::ReadAt<T>;
    for_each(rows, lanes, detail::FoldLane<T, Combine, F, Write>{columns, lanes, combine, f, Write{partial}});
    for_each(rows, 1, detail::FoldLane<T, Combine, Read, Store>{lanes, 1, combine, Read{partial, lanes}, store});
  }

  template <class F>
  static void sum_rows(Index groups, Index rows, Index columns, F f, T* out) {
    for_each(groups, columns, detail::SumColumn<T, F>{rows, columns, f, out});
  }

  /// What one BLAS call cannot express, chiefly the small matrices of attention's heads, is still one launch.
  static void multiply(const MatrixProduct<T>& p) {
    if (const auto call = detail::as_blas_call(p)) return Device::gemm(*call);
    const detail::MultiplyStrip<T> kernel{p};
    for_each(p.outer * p.inner * kernel.strips(), p.columns, kernel);
  }
};

}  // namespace DEEPT_THRUST_SYSTEM
}  // namespace deept

#undef DEEPT_THRUST_SYSTEM
#undef DEEPT_THRUST_DEVICE
