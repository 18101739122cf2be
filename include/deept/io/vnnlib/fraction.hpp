#pragma once

#include <gmp.h>

#include <compare>
#include <cstddef>
#include <string>

namespace deept::detail::vnnlib {

/// GMP's exact rational number. Not every build of that library has its C++ classes.
class Fraction {
 public:
  /// `value` must be finite.
  Fraction(double value = 0) {
    mpq_init(value_);
    mpq_set_d(value_, value);
  }
  Fraction(const Fraction& other) : Fraction() { mpq_set(value_, other.value_); }
  Fraction(Fraction&& other) noexcept : Fraction() { mpq_swap(value_, other.value_); }
  Fraction& operator=(Fraction other) noexcept {
    mpq_swap(value_, other.value_);
    return *this;
  }
  ~Fraction() { mpq_clear(value_); }

  /// `digits` are decimal, perhaps after a minus sign.
  static Fraction whole(const std::string& digits) {
    Fraction number;
    mpq_set_str(number.value_, digits.c_str(), 10);
    return number;
  }

  static Fraction power_of_ten(unsigned long exponent) {
    Fraction power;
    mpz_ui_pow_ui(mpq_numref(power.value_), 10, exponent);
    return power;
  }

  friend Fraction operator+(const Fraction& a, const Fraction& b) { return of(mpq_add, a, b); }
  friend Fraction operator-(const Fraction& a, const Fraction& b) { return of(mpq_sub, a, b); }
  friend Fraction operator*(const Fraction& a, const Fraction& b) { return of(mpq_mul, a, b); }
  /// `b` must not be 0.
  friend Fraction operator/(const Fraction& a, const Fraction& b) { return of(mpq_div, a, b); }
  friend Fraction operator-(const Fraction& a) { return Fraction() - a; }
  friend bool operator==(const Fraction& a, const Fraction& b) { return mpq_equal(a.value_, b.value_) != 0; }
  friend std::strong_ordering operator<=>(const Fraction& a, const Fraction& b) {
    return mpq_cmp(a.value_, b.value_) <=> 0;
  }

  int sign() const { return mpq_sgn(value_); }
  /// Rounded towards 0.
  double truncated() const { return mpq_get_d(value_); }
  /// Within 1 of the binary logarithm of its size.
  long exponent() const {
    return static_cast<long>(mpz_sizeinbase(mpq_numref(value_), 2)) -
           static_cast<long>(mpz_sizeinbase(mpq_denref(value_), 2));
  }
  /// How many of GMP's words it takes.
  std::size_t limbs() const { return mpz_size(mpq_numref(value_)) + mpz_size(mpq_denref(value_)); }

 private:
  static Fraction of(void (*operation)(mpq_ptr, mpq_srcptr, mpq_srcptr), const Fraction& a, const Fraction& b) {
    Fraction result;
    operation(result.value_, a.value_, b.value_);
    return result;
  }

  mpq_t value_;
};

}  // namespace deept::detail::vnnlib
