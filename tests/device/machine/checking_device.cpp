// Compiled without the hooks, which it defines.

#include "../checking_device.hpp"

#include <sys/mman.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <numeric>
#include <random>
#include <span>

#include <deept/backend/device/host_libraries.hpp>

// The linker's bounds of the program's code and constants.
extern "C" const char __executable_start, __data_start;  // NOLINT(bugprone-reserved-identifier)

namespace deept::test {
namespace {

using Address = std::uintptr_t;

constexpr std::size_t capacity = std::size_t{1} << 37;
constexpr std::size_t alignment = 256;  // cudaMalloc's
constexpr std::size_t huge_page = std::size_t{1} << 21;

Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

std::size_t rounded_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

/// In huge pages, since protecting memory takes time for each page.
char* reserved_memory() {
  void* start = mmap(nullptr, capacity + huge_page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  madvise(start, capacity + huge_page, MADV_HUGEPAGE);
  return static_cast<char*>(start) + -address_of(start) % huge_page;
}

struct Upload {
  void* to;
  const void* from;
  std::size_t bytes;
};

struct Machine {
  char* memory = reserved_memory();
  std::size_t used = 0;
  std::multimap<std::size_t, void*> released;
  std::vector<Upload> queued;
  DeviceCounts counts;
  std::minstd_rand random;
};

Machine& machine() {
  static Machine& only = *new Machine;  // outlives every buffer
  return only;
}

/// What the hooks need while a kernel runs. Its stack is all below `stack_top`, which is 0 at other times.
struct Running {
  Address stack_top;
  Address memory;
  Index accesses;
};
thread_local Running running;

[[noreturn]] void fault(const char* reason) {
  std::fprintf(stderr, "The checking device: %s\n", reason);
  std::abort();
}

void require_on_device(const void* pointer) {
  if (address_of(pointer) - address_of(machine().memory) >= machine().used) fault("an argument is not on the device");
}

/// While this lives, the device's memory is open, and all uploads have arrived.
class Opened {
 public:
  Opened() {
    protect(PROT_READ | PROT_WRITE);
    for (const Upload& upload : machine().queued) std::memcpy(upload.to, upload.from, upload.bytes);
    machine().queued.clear();
  }
  Opened(const Opened&) = delete;
  Opened& operator=(const Opened&) = delete;
  ~Opened() { protect(PROT_NONE); }

 private:
  static void protect(int access) {
    if (mprotect(machine().memory, rounded_up(machine().used, huge_page), access) != 0) fault("mprotect failed");
  }
};

void check_access(Address address) {
  if (running.stack_top == 0) return;
  if (address - running.memory < capacity) {
    ++running.accesses;
    return;
  }
  const bool on_own_stack = address_of(__builtin_frame_address(0)) <= address && address < running.stack_top;
  const bool is_constant = address_of(&__executable_start) <= address && address < address_of(&__data_start);
  if (!on_own_stack && !is_constant) fault("a kernel touched the host's memory");
}

/// Visits each number below `count` once, from a random one in strides that share no factor with it.
template <class Visit>
void in_shuffled_order(Index count, Visit visit) {
  const auto below_count = [&] { return static_cast<Index>(machine().random()) % count; };
  Index stride = below_count();
  while (std::gcd(stride, count) != 1) ++stride;
  for (Index done = 0, i = below_count(); done < count; ++done, i += i + stride < count ? stride : stride - count)
    visit(i);
}

}  // namespace

DeviceCounts CheckingDevice::take_counts() { return std::exchange(machine().counts, {}); }

void* CheckingDevice::acquire(std::size_t bytes) {
  Machine& m = machine();
  if (auto node = m.released.extract(bytes)) return node.mapped();
  if (bytes > capacity - m.used) return nullptr;
  return m.memory + std::exchange(m.used, m.used + rounded_up(bytes, alignment));
}

void CheckingDevice::release(void* data, std::size_t bytes) noexcept {
  const std::size_t skipped = -address_of(data) % huge_page;
  if (bytes > skipped)
    madvise(static_cast<char*>(data) + skipped, (bytes - skipped) / huge_page * huge_page, MADV_DONTNEED);
  machine().released.emplace(bytes, data);
}

void CheckingDevice::exhausted(std::size_t) { throw DeviceError("the checking device is out of memory"); }

void CheckingDevice::queue_upload(void* to, const void* from, std::size_t bytes) {
  require_on_device(to);
  ++machine().counts.queued_copies;
  machine().queued.push_back({to, from, bytes});
}

void CheckingDevice::wait() {
  ++machine().counts.blocking_copies;
  const Opened opened;
}

void CheckingDevice::download(void* to, const void* from, std::size_t bytes) {
  require_on_device(from);
  ++machine().counts.blocking_copies;
  const Opened opened;
  std::memcpy(to, from, bytes);
}

void CheckingDevice::gemm(const detail::BlasCall<double>& call) {
  for (const double* matrices : {call.a, call.b, static_cast<const double*>(call.c)}) require_on_device(matrices);
  ++machine().counts.launches;
  const Opened opened;
  detail::HostLibraries::gemm(call);
}

void CheckingDevice::factor(const detail::FactorCall& call) {
  require_on_device(static_cast<const void*>(call.matrices));
  require_on_device(call.statuses);
  ++machine().counts.launches;
  const Opened opened;
  for (const double* matrix : std::span(call.matrices, call.batches)) require_on_device(matrix);
  detail::HostLibraries::factor(call);
}

void CheckingDevice::run_shuffled(Index threads, const void* kernel, std::size_t bytes, Thread thread) {
  ++machine().counts.launches;
  const Opened opened;
  alignas(std::max_align_t) char copy[most_argument_bytes];
  std::memcpy(copy, kernel, bytes);
  running = {address_of(copy + bytes), address_of(machine().memory), 0};
  // Blocks, and the threads of each, so that the cache still helps.
  in_shuffled_order(detail::parts_of(threads, detail::threads_a_block), [&](Index block) {
    const Index first = block * detail::threads_a_block;
    in_shuffled_order(std::min<Index>(detail::threads_a_block, threads - first), [&](Index k) {
      thread(copy, first + k);
      end_thread();
    });
  });
  running.stack_top = 0;
}

void CheckingDevice::end_thread() {
  Index& longest = machine().counts.longest_thread;
  longest = std::max(longest, std::exchange(running.accesses, 0));
}

}  // namespace deept::test

// What -fsanitize=kernel-address calls before each load and store.
// NOLINTBEGIN(bugprone-reserved-identifier)
#define DEEPT_HOOKS(size, ...)                                                                 \
  extern "C" void __asan_load##size##_noabort(std::uintptr_t at __VA_OPT__(, ) __VA_ARGS__) {  \
    deept::test::check_access(at);                                                             \
  }                                                                                            \
  extern "C" void __asan_store##size##_noabort(std::uintptr_t at __VA_OPT__(, ) __VA_ARGS__) { \
    deept::test::check_access(at);                                                             \
  }
DEEPT_HOOKS(1)
DEEPT_HOOKS(2)
DEEPT_HOOKS(4)
DEEPT_HOOKS(8)
DEEPT_HOOKS(16)
DEEPT_HOOKS(N, std::size_t)
extern "C" void __asan_handle_no_return() {}
extern "C" void __asan_before_dynamic_init(const char*) {}
extern "C" void __asan_after_dynamic_init() {}
// NOLINTEND(bugprone-reserved-identifier)
