#include <deept/backend/memory/pool.hpp>

#include "support/zonotopes.hpp"

namespace deept::test {

/// Has room for three allocations.
struct ScarceMemory {
  static inline int held = 0;
  static void* acquire(std::size_t) { return held < 3 ? new int(++held) : nullptr; }
  static void release(void* data, std::size_t) noexcept {
    --held;
    delete static_cast<int*>(data);
  }
  [[noreturn]] static void exhausted(std::size_t) { throw DeviceError("full"); }
};

TEST_CASE("a pool reuses memory, and frees what is idle before it gives up", "[backend]") {
  using Pool = detail::Pool<ScarceMemory>;
  const void* first = Pool::allocate(10'000).get();
  const auto again = Pool::allocate(9'900);
  CHECK(again.get() == first);
  Pool::allocate(1'000);
  const auto second = Pool::allocate(100), third = Pool::allocate(100);
  CHECK(ScarceMemory::held == 3);
  CHECK_THROWS_AS(Pool::allocate(100), DeviceError);
}

TEST_CASE("a pool refuses to pass its limit, and says what was needed", "[backend]") {
  struct LimitedMemory : detail::HostMemory {};
  using Pool = detail::Pool<LimitedMemory>;
  Pool::set_limit(3000);
  auto first = Pool::allocate(2000);
  CHECK(contains(message_of<MemoryError>([] { Pool::allocate(2000); }), "at least 4096 bytes"));
  first = nullptr;
  CHECK(Pool::allocate(2000) != nullptr);
}

}  // namespace deept::test
