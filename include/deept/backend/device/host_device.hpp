#pragma once

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include <cstring>

#include <deept/backend/device/host_libraries.hpp>
#include <deept/backend/memory/host_memory.hpp>

namespace deept::detail {

/// Stands in for `CudaDevice` when Thrust's device system runs on the CPU.
struct HostDevice : HostMemory, HostLibraries {
  static constexpr Index tile_size = Index{1} << 19;

  static void* pinned(std::size_t bytes) { return ::operator new(bytes); }
  static void queue_upload(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
  static void wait() {}
  static void download(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

  template <class F>
  static void launch(Index threads, const F& f) {
    thrust::for_each_n(thrust::device, thrust::counting_iterator<Index>(0), threads, f);
  }

  template <class Fold>
  static void fold(Index teams, const Fold& fold) {
    launch(teams, [&](Index team) {
      auto result = fold.of_lane(team, 0);
      for (int lane = 1; lane < fold.lanes; ++lane) result = fold.combine(result, fold.of_lane(team, lane));
      fold.finish(team, result);
    });
  }
};

}  // namespace deept::detail
