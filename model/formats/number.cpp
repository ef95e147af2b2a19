#include "lpmac/formats/number.hpp"

#include <algorithm>
#include <limits>

#include "lpmac/formats/format.hpp"

namespace lpmac {
namespace {

constexpr std::uint64_t double_hidden_bit = std::uint64_t{1} << fp64.fraction_bits;
constexpr int double_top_field = 2047;

}  // namespace

// Both conversions work on bits, so the host's rounding and flush state cannot touch them.
Number Number::from(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const bool negative = (bits >> 63) != 0;
  const auto field = static_cast<int>(bits >> fp64.fraction_bits) & double_top_field;
  std::uint64_t significand = bits & (double_hidden_bit - 1);
  if (field == double_top_field) {
    return {0, 0, negative, significand == 0 ? Kind::infinite : Kind::nan};
  }
  if (field != 0) significand |= double_hidden_bit;
  if (significand == 0) return {0, 0, negative};
  // Without its trailing zeros, a narrow format's significand is short enough to multiply.
  const int zeros = std::countr_zero(significand);
  return {significand >> zeros, std::max(field, 1) - 1 + fp64.unit_exponent() + zeros, negative};
}

double Number::to_double() const {
  if (kind == Kind::nan) return std::numeric_limits<double>::quiet_NaN();
  std::uint64_t bits = 0;
  if (kind == Kind::infinite || (significand != 0 && log2() > fp64.bias)) {
    bits = double_top_field * double_hidden_bit;
  } else if (significand != 0 && log2() >= fp64.unit_exponent()) {
    const int exponent = std::max(log2(), fp64.min_exponent());
    const int shift = unit - (exponent - fp64.fraction_bits);
    // The hidden bit, if there is one, carries into the exponent field.
    bits = static_cast<std::uint64_t>(shift >= 0 ? significand << shift : significand >> -shift) +
           static_cast<std::uint64_t>(exponent - fp64.min_exponent()) * double_hidden_bit;
  }
  return std::bit_cast<double>(bits | static_cast<std::uint64_t>(negative) << 63);
}

Number operator*(const Number& x, const Number& y) {
  const bool negative = x.negative != y.negative;
  if (x.is_finite() && y.is_finite()) {
    return {x.significand * y.significand, x.unit + y.unit, negative};
  }
  const bool invalid =
      x.kind == Number::Kind::nan || y.kind == Number::Kind::nan || x.is_zero() || y.is_zero();
  return {0, 0, negative, invalid ? Number::Kind::nan : Number::Kind::infinite};
}

}  // namespace lpmac
