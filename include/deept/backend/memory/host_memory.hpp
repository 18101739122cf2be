#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace deept::detail {

/// The CPU's memory, for a `Pool`.
struct HostMemory {
  static void* acquire(std::size_t bytes) {
#ifdef __linux__
    if (bytes >= huge_page) return map_huge_pages(rounded(bytes, huge_page));
#endif
    return std::aligned_alloc(64, rounded(bytes, 64));
  }

  static void release(void* data, [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef __linux__
    if (bytes >= huge_page) return static_cast<void>(munmap(data, rounded(bytes, huge_page)));
#endif
    std::free(data);
  }

  [[noreturn]] static void exhausted(std::size_t) { throw std::bad_alloc(); }

 private:
  static constexpr std::size_t huge_page = std::size_t{1} << 21;

  static std::size_t rounded(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

#ifdef __linux__
  /// A matrix product reads a hundred distant rows at once, more than the TLB holds in small pages. And malloc would
  /// keep much of what the pool gives back.
  static void* map_huge_pages(std::size_t bytes) {
    void* mapped = mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    const auto address = reinterpret_cast<std::uintptr_t>(mapped);
    const std::size_t before = rounded(address, huge_page) - address;
    char* data = static_cast<char*>(mapped) + before;
    if (before > 0) munmap(mapped, before);
    munmap(data + bytes, huge_page - before);
    madvise(data, bytes, MADV_HUGEPAGE);
    return data;
  }
#endif
};

}  // namespace deept::detail
