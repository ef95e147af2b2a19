#include "lpmac/formats/code.hpp"

#include <algorithm>
#include <limits>

#include "lpmac/formats/number.hpp"

namespace lpmac {
namespace {

constexpr std::uint64_t low_mask(int bits) { return ~std::uint64_t{0} >> (64 - bits); }

constexpr std::uint64_t sign_bit(const Format& format) {
  return std::uint64_t{1} << (format.exponent_bits + format.fraction_bits);
}

constexpr std::uint64_t infinity_code(const Format& format) {
  return low_mask(format.exponent_bits) << format.fraction_bits;
}

bool is_nan_code(const Format& format, std::uint64_t bits) {
  const std::uint64_t magnitude = bits & (sign_bit(format) - 1);
  switch (format.encoding) {
    case Encoding::ieee: return magnitude > infinity_code(format);
    case Encoding::fn:
    case Encoding::power: return magnitude == sign_bit(format) - 1;
    case Encoding::fnuz: return bits == sign_bit(format);
    default: return false;
  }
}

std::uint64_t nan_code(const Format& format) {
  if (format.encoding == Encoding::fnuz) return sign_bit(format);
  if (!format.has_infinity()) return sign_bit(format) - 1;
  return infinity_code(format) | std::uint64_t{1} << (format.fraction_bits - 1);
}

// |x| / 2^unit, which is whole for a value of the format.
std::uint64_t in_units(const Number& x, int unit) {
  return x.is_zero() ? 0 : static_cast<std::uint64_t>(x.significand << (x.unit - unit));
}

}  // namespace

double decode(const Format& format, Code code) {
  const std::uint64_t bits = bits_of(code) & low_mask(format.bits);
  if (format.is_integer()) {
    const bool negative =
        format.encoding == Encoding::signed_integer && (bits >> (format.bits - 1)) != 0;
    const std::uint64_t magnitude = negative ? -bits & low_mask(format.bits) : bits;
    return Number{magnitude, format.unit_exponent(), negative}.to_double();
  }
  if (is_nan_code(format, bits)) return std::numeric_limits<double>::quiet_NaN();
  const bool negative = (bits & sign_bit(format)) != 0;
  const std::uint64_t magnitude = bits & (sign_bit(format) - 1);
  if (format.has_infinity() && magnitude == infinity_code(format)) {
    return Number{0, 0, negative, Number::Kind::infinite}.to_double();
  }
  const auto field = static_cast<int>(magnitude >> format.fraction_bits);
  if (field == 0 && format.encoding != Encoding::power) {
    return Number{magnitude, format.unit_exponent(), negative}.to_double();
  }
  const std::uint64_t hidden = std::uint64_t{1} << format.fraction_bits;
  return Number{hidden | (magnitude & (hidden - 1)), field - format.bias - format.fraction_bits,
                negative}
      .to_double();
}

Code encode(const Format& format, double value) {
  const Number x = Number::from(value);
  if (format.is_integer()) {
    const std::uint64_t magnitude = in_units(x, format.unit_exponent());
    return Code{(x.negative ? -magnitude : magnitude) & low_mask(format.bits)};
  }
  if (x.kind == Number::Kind::nan) return Code{nan_code(format)};
  const std::uint64_t sign = x.negative ? sign_bit(format) : 0;
  if (x.kind == Number::Kind::infinite) return Code{sign | infinity_code(format)};
  if (x.is_zero()) return Code{format.has_negative_zero() ? sign : 0};
  const int exponent = std::max(x.log2(), format.min_exponent());
  // The hidden bit, if there is one, carries into the exponent field.
  const auto field = static_cast<std::uint64_t>(exponent + format.bias - 1);
  return Code{sign |
              ((field << format.fraction_bits) + in_units(x, exponent - format.fraction_bits))};
}

}  // namespace lpmac
