// MPFR numbers so wide that sums and products of doubles are exact.
#pragma once

#include <mpfr.h>

#include <cmath>

namespace lpmac::tb {

class Real {
 public:
  Real(double value = 0) {  // NOLINT(*-explicit-constructor): doubles are exact Reals
    mpfr_init2(value_, 2816);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Real(const Real& other) : Real() { *this = other; }
  Real& operator=(const Real& other) {
    if (this != &other) mpfr_set(value_, other.value_, MPFR_RNDN);
    return *this;
  }
  ~Real() { mpfr_clear(value_); }

  // The result of an MPFR function such as mpfr_add.
  template <class Function, class... Arguments>
  static Real of(Function function, const Arguments&... arguments) {
    Real result;
    function(result.value_, arguments...);
    return result;
  }

  [[nodiscard]] mpfr_srcptr get() const { return value_; }
  [[nodiscard]] double to_double() const { return mpfr_get_d(value_, MPFR_RNDN); }
  [[nodiscard]] bool is_nan() const { return mpfr_nan_p(value_) != 0; }
  [[nodiscard]] bool is_finite() const { return mpfr_number_p(value_) != 0; }
  [[nodiscard]] bool is_zero() const { return mpfr_zero_p(value_) != 0; }
  [[nodiscard]] bool is_negative() const { return mpfr_signbit(value_) != 0; }
  // floor(log2 |x|); anything for zeros, infinities and NaNs.
  [[nodiscard]] long log2() const {
    return mpfr_regular_p(value_) != 0 ? mpfr_get_exp(value_) - 1 : 0;
  }
  [[nodiscard]] Real abs() const { return is_negative() ? *this * -1 : *this; }
  [[nodiscard]] Real shifted(long bits) const { return of(mpfr_mul_2si, get(), bits, MPFR_RNDN); }
  [[nodiscard]] double sign() const { return is_negative() ? -1 : 1; }

  // The mode decides only the sign of a zero.
  [[nodiscard]] Real plus(const Real& y, mpfr_rnd_t mode) const {
    return of(mpfr_add, get(), y.get(), mode);
  }
  friend Real operator+(const Real& x, const Real& y) { return x.plus(y, MPFR_RNDN); }
  friend Real operator*(const Real& x, const Real& y) {
    return of(mpfr_mul, x.get(), y.get(), MPFR_RNDN);
  }
  friend bool operator<(const Real& x, const Real& y) { return mpfr_less_p(x.get(), y.get()) != 0; }

 private:
  mpfr_t value_;  // NOLINT(*-avoid-c-arrays)
};

}  // namespace lpmac::tb
