#pragma once

#include <algorithm>
#include <cstring>
#include <mutex>

namespace deept::detail {

/// Copies to a device without waiting for its kernels. Such a copy needs a source that is pinned, and that stays as it
/// is until the device gets to it, so the bytes go through a ring of pinned memory.
template <class Device>
class UploadQueue {
 public:
  static void upload(void* to, const void* from, std::size_t bytes) {
    static UploadQueue queue;
    const std::scoped_lock lock(queue.mutex_);
    for (std::size_t done = 0; done < bytes; done += capacity)
      queue.push(static_cast<char*>(to) + done, static_cast<const char*>(from) + done,
                 std::min(bytes - done, capacity));
  }

 private:
  static constexpr std::size_t capacity = std::size_t{1} << 25;

  void push(char* to, const char* from, std::size_t bytes) {
    if (used_ + bytes > capacity) {
      Device::wait();
      used_ = 0;
    }
    char* place = ring_ + used_;
    used_ += bytes;
    std::memcpy(place, from, bytes);
    Device::queue_upload(to, place, bytes);
  }

  std::mutex mutex_;
  char* ring_ = static_cast<char*>(Device::pinned(capacity));  // never freed, since a copy may be queued to the last
  std::size_t used_ = 0;
};

}  // namespace deept::detail
