#pragma once

// A device on the CPU that is as strict as a GPU (docs/gpu.md). Code that uses it must be compiled with the hooks that
// tests/CMakeLists.txt turns on.

#include <array>
#include <type_traits>

#include <deept/backend/device/device_backend.hpp>

namespace deept::test {

/// What a GPU would have had to do.
struct DeviceCounts {
  Index launches = 0;         ///< of kernels, and calls of cuBLAS and cuSOLVER
  Index blocking_copies = 0;  ///< and other waits
  Index queued_copies = 0;
  Index longest_thread = 0;  ///< in reads and writes of the device's memory
};

/// The host faults if it touches this device's memory, and a kernel if it touches the host's. Only one thread may use
/// it.
class CheckingDevice {
 public:
  static constexpr Index tile_size = detail::gpu_tile_size;

  /// Since the last call.
  static DeviceCounts take_counts();

  static void* acquire(std::size_t bytes);
  static void release(void* data, std::size_t bytes) noexcept;
  [[noreturn]] static void exhausted(std::size_t bytes);

  static void* pinned(std::size_t bytes) { return ::operator new(bytes); }
  /// The source is read as late as it could be on a GPU.
  static void queue_upload(void* to, const void* from, std::size_t bytes);
  static void wait();
  static void download(void* to, const void* from, std::size_t bytes);

  template <class F>
  static void launch(Index threads, const F& f) {
    run(threads, f, [](const void* kernel, Index thread) { (*static_cast<const F*>(kernel))(thread); });
  }

  /// Combines the lanes as a tree, as CUB does.
  template <class Fold>
  static void fold(Index teams, const Fold& fold) {
    run(teams, fold, [](const void* kernel, Index team) {
      const Fold& copy = *static_cast<const Fold*>(kernel);
      std::array<decltype(copy.of_lane(0, 0)), detail::threads_a_block> results;
      for (int lane = copy.lanes; lane-- > 0; end_thread()) results[lane] = copy.of_lane(team, lane);
      for (int half = copy.lanes / 2; half > 0; half /= 2) {
        for (int lane = 0; lane < half; ++lane) results[lane] = copy.combine(results[lane], results[lane + half]);
      }
      copy.finish(team, results[0]);
    });
  }

  static void gemm(const detail::BlasCall<double>& call);
  static void factor(const detail::FactorCall& call);

 private:
  using Thread = void (*)(const void* kernel, Index thread);
  static constexpr std::size_t most_argument_bytes = 4096;

  template <class Kernel>
  static void run(Index threads, const Kernel& kernel, Thread thread) {
    static_assert(std::is_trivially_copy_constructible_v<Kernel> && sizeof(Kernel) <= most_argument_bytes,
                  "a GPU gets a kernel as a few plain bytes");
    run_shuffled(threads, &kernel, sizeof(Kernel), thread);
  }

  static void run_shuffled(Index threads, const void* kernel, std::size_t bytes, Thread thread);
  static void end_thread();
};

using Checked = detail::DeviceBackend<double, CheckingDevice>;

}  // namespace deept::test
