// Choosing the scales and zero points of an operand.
#pragma once

#include "lpmac/quant/quantized.hpp"

namespace lpmac {

// Sets the scales, zero points and tensor scale from `operand.elements`, which still hold the
// unscaled values, and `operand.block`.
void choose_scales(const OperandSpec& spec, Quantized& operand);

}  // namespace lpmac
