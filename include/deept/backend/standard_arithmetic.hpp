#pragma once

#include <cfenv>
#include <limits>

namespace deept {
namespace detail {

/// Whether this thread rounds to nearest and keeps subnormal numbers, as the rounding bounds assume. It tries both,
/// since `<cfenv>` has no way to ask about the second.
inline bool has_standard_arithmetic() {
  volatile double smallest_normal = std::numeric_limits<double>::min(), one = 1, most_of_a_step = 0x1.8p-53;
  volatile double subnormal = smallest_normal / 2;
  return subnormal > 0 && one + most_of_a_step > 1 && -one - most_of_a_step < -1;
}

}  // namespace detail

/// While this lives, the calling thread rounds to nearest and keeps subnormal numbers. Merely loading a library that
/// was built with `-ffast-math` can turn the latter off. Readers, verifiers and the CPU backend's threads hold one of
/// their own. A rigorous transformer that you call yourself throws `Error` if it needs one.
class StandardArithmetic {
 public:
  /// Does nothing unless it is `wanted`.
  explicit StandardArithmetic(bool wanted = true) : changed_(wanted && change(before_)) {}
  StandardArithmetic(const StandardArithmetic&) = delete;
  StandardArithmetic& operator=(const StandardArithmetic&) = delete;
  ~StandardArithmetic() {
    if (changed_) std::fesetenv(&before_);
  }

 private:
  [[gnu::noinline]] static bool change(std::fenv_t& before) noexcept {
    return !detail::has_standard_arithmetic() && std::fegetenv(&before) == 0 && std::fesetenv(FE_DFL_ENV) == 0;
  }

  std::fenv_t before_;
  bool changed_;
};

}  // namespace deept
