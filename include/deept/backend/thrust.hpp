#pragma once

#include <thrust/execution_policy.h>

#include <deept/backend/device/device_backend.hpp>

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

/// The GPU backend: Thrust, CUB, cuBLAS and cuSOLVER on the current CUDA device, which must stay the same throughout a
/// process. Compile with nvcc, or with any compiler and `THRUST_DEVICE_SYSTEM_OMP` to run the same kernels on the CPU.
/// A missing, failing or full device throws `DeviceError`.
template <std::floating_point T>
struct ThrustBackend : detail::DeviceBackend<T, DEEPT_THRUST_DEVICE> {};

}  // namespace DEEPT_THRUST_SYSTEM
}  // namespace deept

#undef DEEPT_THRUST_SYSTEM
#undef DEEPT_THRUST_DEVICE
