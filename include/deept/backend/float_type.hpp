#pragma once

#include <cmath>
#include <limits>

#include <deept/backend/backend.hpp>

namespace deept {

/// A type in which a runtime may hold a network's numbers.
enum class FloatType { float16, bfloat16, float32, float64 };

/// Its name as it is spelt here, such as "bfloat16".
inline const char* name_of(FloatType type) {
  constexpr const char* names[] = {"float16", "bfloat16", "float32", "float64"};
  return names[static_cast<int>(type)];
}

namespace detail {

/// How many roundings a runtime's `exp`, `tanh` and the like may be off by. No standard says, so this is an assumption.
inline constexpr Index function_roundings = 16;

/// The numbers of a `FloatType`, as doubles.
struct FloatFormat {
  explicit FloatFormat(FloatType type)
      : digits(type == FloatType::float16    ? 11
               : type == FloatType::bfloat16 ? 8
               : type == FloatType::float32  ? 24
                                             : 53),
        largest_exponent(type == FloatType::float16   ? 15
                         : type == FloatType::float64 ? 1023
                                                      : 127),
        largest(std::ldexp(2 - 2 * unit(), largest_exponent)) {}

  /// The most that one rounding changes a normal number by, as a share of it.
  double unit() const { return std::ldexp(1.0, -digits); }
  /// The most that it changes a subnormal one by.
  double underflow() const { return std::fmax(spacing(0) / 2, std::numeric_limits<double>::denorm_min()); }
  /// The same share for several roundings in a row: a number just above `(1 + unit)^roundings - 1`.
  double growth(Index roundings) const {
    return std::expm1(static_cast<double>(roundings) * std::log1p(unit())) * (1 + 0x1p-40);
  }

  /// The distance between the format's numbers around `x`.
  DEEPT_HD double spacing(double x) const {
    int exponent = 0;
    std::frexp(x, &exponent);
    const int least = 2 - largest_exponent;
    return std::ldexp(1.0, (x == 0 || exponent < least ? least : exponent) - digits);
  }

  /// IEEE 754's rounding, to even at a tie, and to infinity past the largest number.
  DEEPT_HD double nearest(double x) const { return within_range(std::rint(x / spacing(x)) * spacing(x)); }
  double above(double x) const { return within_range(std::fmax(std::ceil(x / spacing(x)) * spacing(x), -largest)); }
  double below(double x) const { return 0 - above(-x); }

  int digits;
  int largest_exponent;
  double largest;

 private:
  DEEPT_HD double within_range(double x) const { return std::abs(x) > largest ? x * infinity<double> : x; }
};

/// The one of the two that rounds by more.
inline FloatType coarser(FloatType a, FloatType b) { return FloatFormat(a).digits <= FloatFormat(b).digits ? a : b; }

}  // namespace detail
}  // namespace deept
