// The magnitudes in a tensor, measured against the range of a format.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>

#include "lpmac/tensor/tensor.hpp"

namespace lpmac {

struct Statistics {
  std::uint64_t elements = 0;
  std::uint64_t zero = 0;
  std::uint64_t non_finite = 0;
  // What `rne` into the format makes of the other values.
  std::uint64_t underflow = 0;
  std::uint64_t subnormal = 0;
  std::uint64_t overflow = 0;
  // Of the finite, non-zero values.
  double max_magnitude = 0;
  double min_magnitude = HUGE_VAL;
  std::map<int, std::uint64_t> exponents;  // counts by floor(log2 |x|)

  Statistics& operator+=(const Statistics& other);
};

// Reads the tensor a piece at a time, so its size does not matter. `format` is a floating one.
Statistics statistics_of(const Tensor& tensor, const Format& format);

// The scales 2^low to 2^high make every non-zero value normal and leave a factor of two below the
// format's largest value. None does if low > high.
struct LossScales {
  int low;
  int high;
};

// Nothing without a finite, non-zero value.
std::optional<LossScales> loss_scales(const Statistics& statistics, const Format& format);

}  // namespace lpmac
