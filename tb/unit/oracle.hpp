// A second, deliberately simple implementation of docs/numerics.md in MPFR. It shares no arithmetic
// with the product, and leaves out stochastic rounding and the epilogue.
#pragma once

#include "support/random_case.hpp"

namespace lpmac::tb {

// One finished sum of D = A·B + C.
double oracle_sum(const Numerics& numerics, const Operands& in, std::size_t row, std::size_t col);

}  // namespace lpmac::tb
