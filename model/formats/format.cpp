#include "lpmac/formats/format.hpp"

#include <algorithm>

#include "lpmac/formats/number.hpp"

namespace lpmac {
namespace {

Number largest_number(const Format& format) {
  const Uint128 one = 1;
  if (format.is_integer()) {
    const int sign_bits = format.encoding == Encoding::signed_integer ? 1 : 0;
    return {(one << (format.bits - sign_bits)) - 1, format.unit_exponent()};
  }
  // The magnitude codes at the top that are not finite.
  const Uint128 hidden = one << format.fraction_bits;
  const bool one_nan = format.encoding == Encoding::fn || format.encoding == Encoding::power;
  const Uint128 reserved = format.has_infinity() ? hidden : static_cast<Uint128>(one_nan);
  const Uint128 code = (hidden << format.exponent_bits) - 1 - reserved;
  return {hidden | (code & (hidden - 1)),
          static_cast<int>(code >> format.fraction_bits) - format.bias - format.fraction_bits};
}

}  // namespace

int Format::max_exponent() const { return largest_number(*this).log2(); }

double Format::largest() const { return largest_number(*this).to_double(); }

double Format::lowest() const {
  switch (encoding) {
    case Encoding::power: return power_of_two(min_exponent());
    case Encoding::unsigned_integer: return 0;
    case Encoding::signed_integer: return -power_of_two(bits - 1 - fraction_bits);
    default: return -largest();
  }
}

bool Format::holds(const Format& other) const {
  // The most negative integer is a power of two, and needs no more bits than the largest one.
  const int needed = other.precision() - (other.encoding == Encoding::signed_integer ? 1 : 0);
  return needed <= precision() && other.unit_exponent() >= unit_exponent() &&
         other.largest() <= largest() && other.lowest() >= lowest();
}

}  // namespace lpmac
