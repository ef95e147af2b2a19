// Number formats as data: field widths, bias and special values, and their names.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lpmac {

enum class Encoding : std::uint8_t {
  ieee,            // the top exponent holds the infinities and NaNs
  fn,              // no infinity; NaN when every exponent and fraction bit is set
  fnuz,            // no infinity and no -0, whose code is NaN
  finite,          // neither infinity nor NaN
  power,           // an unsigned power of two without zero; NaN when every bit is set
  signed_integer,  // two's complement
  unsigned_integer,
};

// Every value of every format is a double, which is how values travel between modules.
struct Format {
  Encoding encoding = Encoding::ieee;
  int bits = 32;
  int exponent_bits = 8;   // 0 for integers
  int fraction_bits = 23;  // for integers, the bits after the binary point
  int bias = 127;

  [[nodiscard]] constexpr bool is_integer() const { return exponent_bits == 0; }
  [[nodiscard]] constexpr bool has_infinity() const { return encoding == Encoding::ieee; }
  [[nodiscard]] constexpr bool has_nan() const {
    return !is_integer() && encoding != Encoding::finite;
  }
  [[nodiscard]] constexpr bool has_negative_zero() const {
    return encoding == Encoding::ieee || encoding == Encoding::fn || encoding == Encoding::finite;
  }

  // The exponent of the smallest normal value; for integers, of the unit.
  [[nodiscard]] constexpr int min_exponent() const {
    if (is_integer()) return -fraction_bits;
    return (encoding == Encoding::power ? 0 : 1) - bias;
  }
  // Every value is a multiple of 2^unit_exponent().
  [[nodiscard]] constexpr int unit_exponent() const {
    return min_exponent() - (is_integer() ? 0 : fraction_bits);
  }
  // The most significant bits that a value can have.
  [[nodiscard]] constexpr int precision() const { return is_integer() ? bits : fraction_bits + 1; }

  [[nodiscard]] int max_exponent() const;  // floor(log2 largest())
  [[nodiscard]] double largest() const;
  [[nodiscard]] double lowest() const;

  // Whether every finite value of `other` is a value of this format.
  [[nodiscard]] bool holds(const Format& other) const;

  bool operator==(const Format&) const = default;
};

constexpr Format ieee_format(int exponent_bits, int fraction_bits) {
  return {Encoding::ieee, 1 + exponent_bits + fraction_bits, exponent_bits, fraction_bits,
          (1 << (exponent_bits - 1)) - 1};
}

constexpr Format integer_format(int bits, int fraction_bits = 0) {
  return {Encoding::signed_integer, bits, 0, fraction_bits, 0};
}

inline constexpr Format fp64 = ieee_format(11, 52);
inline constexpr Format fp32 = ieee_format(8, 23);
inline constexpr int max_integer_bits = 53;  // what a double holds

// Takes a standard name, an alias, eXmY[bBIAS][ieee|fn|fnuz|finite] or [u]intN[qFRACTION].
Format parse_format(std::string_view name);

// The name that parse_format turns back into `format`.
std::string format_name(const Format& format);

std::vector<std::string> standard_format_names();

}  // namespace lpmac
