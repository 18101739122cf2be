#pragma once

#include <mpfr.h>

#include <vector>

namespace deept::test {

/// A number of 200 bits, which stands in for a real one.
class Real {
 public:
  Real(double value = 0) {
    mpfr_init2(value_, 200);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Real(const Real& other) : Real() { *this = other; }
  Real& operator=(const Real& other) {
    if (this != &other) mpfr_set(value_, other.value_, MPFR_RNDN);
    return *this;
  }
  ~Real() { mpfr_clear(value_); }

  static Real pi() { return of(mpfr_const_pi); }

  explicit operator double() const { return mpfr_get_d(value_, MPFR_RNDN); }

  friend Real operator+(const Real& a, const Real& b) { return of(mpfr_add, a, b); }
  friend Real operator-(const Real& a, const Real& b) { return of(mpfr_sub, a, b); }
  friend Real operator*(const Real& a, const Real& b) { return of(mpfr_mul, a, b); }
  friend Real operator/(const Real& a, const Real& b) { return of(mpfr_div, a, b); }
  friend Real operator-(const Real& a) { return of(mpfr_neg, a); }
  Real& operator+=(const Real& other) { return *this = *this + other; }
  Real& operator-=(const Real& other) { return *this = *this - other; }
  friend bool operator<(const Real& a, const Real& b) { return mpfr_less_p(a.value_, b.value_) != 0; }
  friend bool operator<=(const Real& a, const Real& b) { return mpfr_lessequal_p(a.value_, b.value_) != 0; }

  friend Real abs(const Real& a) { return a < 0 ? -a : a; }
  friend Real atan(const Real& a) { return of(mpfr_atan, a); }
  friend Real cos(const Real& a) { return of(mpfr_cos, a); }
  friend Real sin(const Real& a) { return of(mpfr_sin, a); }
  friend Real erf(const Real& a) { return of(mpfr_erf, a); }
  friend Real exp(const Real& a) { return of(mpfr_exp, a); }
  friend Real log(const Real& a) { return of(mpfr_log, a); }
  friend Real sqrt(const Real& a) { return of(mpfr_sqrt, a); }
  friend Real tanh(const Real& a) { return of(mpfr_tanh, a); }

 private:
  template <class Function, class... Operands>
  static Real of(Function function, const Operands&... operands) {
    Real result;
    function(result.value_, operands.value_..., MPFR_RNDN);
    return result;
  }

  mpfr_t value_;
};

using Reals = std::vector<Real>;

}  // namespace deept::test
