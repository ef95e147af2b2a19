// Bit patterns of formats. A Code has its own type so that it is never converted as a number.
#pragma once

#include <cstdint>

#include "lpmac/formats/format.hpp"

namespace lpmac {

// From the top: sign, exponent, fraction, in the low `Format::bits` bits.
enum class Code : std::uint64_t {};

constexpr std::uint64_t bits_of(Code code) { return static_cast<std::uint64_t>(code); }

double decode(const Format& format, Code code);

// `value` must be a value of the format. Every NaN gets the same code.
Code encode(const Format& format, double value);

}  // namespace lpmac
