// Seeded designs and operands for property tests.
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <string>

#include "lpmac/design/keys.hpp"
#include "lpmac/gemm/engine.hpp"

namespace lpmac::tb {

using Random = std::mt19937_64;

// A whole number from `low` to `high`.
std::size_t between(Random& random, std::size_t low, std::size_t high);

// Values worth trying for a key that affects bits. Throws for a key that has none.
std::vector<std::string> sample_values(const Key& key);

// A valid design: a preset after a random walk over every key that affects bits.
Design random_design(Random& random);

// The keys that affect bits and differ from their defaults, for a failure's message.
std::string describe(const Design& design);

struct Operands {
  Quantized a, b;
  Matrix<double> c;  // may be empty
};

// Plain or awkward data: wide exponents, subnormals, zeros, cancellation, infinities and NaNs.
Operands random_operands(Random& random, const Numerics& numerics, std::size_t m, std::size_t n,
                         std::size_t k);

testing::AssertionResult same_matrix(const Matrix<double>& expected, const Matrix<double>& actual);

}  // namespace lpmac::tb
