#pragma once

#include <concepts>
#include <memory>

#include <deept/backend/device/batched_cholesky.hpp>
#include <deept/backend/device/blas_call.hpp>
#include <deept/backend/device/threads.hpp>
#include <deept/backend/device/upload_queue.hpp>
#include <deept/backend/memory/pool.hpp>

namespace deept::detail {

/// A backend in the shape of a GPU, whatever runs it. `CudaDevice` shows what `D` provides.
template <std::floating_point T, class D>
struct DeviceBackend {
  using Scalar = T;
  using Device = D;
  static constexpr Index tile_size = Device::tile_size;

  static std::shared_ptr<void> allocate(std::size_t bytes) { return Pool<Device>::allocate(bytes); }
  static void upload(void* to, const void* from, std::size_t bytes) { UploadQueue<Device>::upload(to, from, bytes); }
  static void download(void* to, const void* from, std::size_t bytes) { Device::download(to, from, bytes); }

  template <class F>
  static void for_each(Index rows, Index columns, F f) {
    if (rows > 0 && columns > 0) Device::launch(rows * columns, AtCell<F>{columns, f});
  }

  template <class Combine, class F, class Store>
  static void reduce(Index rows, Index columns, Combine combine, F f, Store store) {
    if (rows == 0) return;
    const int lanes = columns < threads_a_warp ? 1 : columns < 4 * threads_a_block ? threads_a_warp : threads_a_block;
    const Index parts = parts_for(columns, lanes);
    const auto memory = parts > 1 ? allocate(rows * parts * sizeof(T)) : nullptr;
    T* partial = static_cast<T*>(memory.get());
    Device::fold(rows * parts, Fold<T, Combine, F, Store>{columns, parts, lanes, partial, combine, f, store});
    if (parts > 1) reduce(rows, parts, combine, ReadAt<T>{partial, rows, parts}, store);
  }

  template <class F>
  static void sum_rows(Index groups, Index rows, Index columns, F f, T* out) {
    const Index parts = parts_for(rows, 1);
    const auto memory = parts > 1 ? allocate(groups * parts * columns * sizeof(T)) : nullptr;
    T* partial = parts > 1 ? static_cast<T*>(memory.get()) : out;
    for_each(groups * parts, columns, SumColumn<T, F>{rows, columns, parts, f, partial});
    if (parts > 1) sum_rows(groups, parts, columns, ReadAt<T>{partial, parts, columns}, out);
  }

  static void multiply(const MatrixProduct<T>& product) {
    for (const BlasCall<T>& call : blas_calls(product)) Device::gemm(call);
  }

  static void factor(const CholeskyBatch<T>& batch) { factor_on_device<DeviceBackend<double, Device>>(batch); }

 private:
  static Index parts_for(Index terms, Index threads) {
    return std::max<Index>(parts_of(terms, threads * terms_a_thread), 1);
  }
};

}  // namespace deept::detail
