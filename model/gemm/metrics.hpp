// How far D is from the float64 product, and why.
#pragma once

#include <cstdint>

#include "lpmac/gemm/numerics.hpp"
#include "lpmac/quant/quantized.hpp"

namespace lpmac {

// A float64 product, before C and the epilogue. It depends on the operands alone, so sweeps share
// it.
struct ExactProduct {
  Matrix<double> values;
  double magnitude = 0;  // the sum of |a·b| over all products
};

ExactProduct exact_product(const Tensor& a, const Tensor& b);
ExactProduct exact_product(const Quantized& a, const Quantized& b);

// Sums over outputs, from which the metrics follow. Those of layers add up to a network's.
struct ErrorSums {
  double outputs = 0;
  double non_finite_outputs = 0;
  double given_squares = 0;         // of the ideal result of the operands as given
  double quantized_squares = 0;     // of the ideal result of the quantised operands
  double total_squares = 0;         // D against the first
  double quantization_squares = 0;  // the second against the first
  double accumulation_squares = 0;  // D against the second
  double signed_error = 0;          // of the accumulation; positive is away from zero
  double quantized_magnitude = 0;
  double product_magnitude = 0;  // the sum of |a·b|
  double sum_magnitude = 0;      // the sum of |Σ a·b|
  double guide_magnitude = 0;    // product_magnitude × K·ε
  double max_abs_error = 0;
  double max_ulp_error = 0;

  // Adds `other` as if its outputs occurred `weight` times.
  void add(const ErrorSums& other, double weight = 1);

  [[nodiscard]] double rel_error() const;
  [[nodiscard]] double quantization_error() const;
  [[nodiscard]] double accumulation_error() const;
  [[nodiscard]] double bias() const;
  [[nodiscard]] double sqnr_db() const;
  [[nodiscard]] double condition_number() const;
  [[nodiscard]] double error_guide() const;  // K·ε·κ
};

// `c` is M×N, or empty for zero.
ErrorSums measure(const Numerics& numerics, std::size_t k, const Matrix<double>& d,
                  const ExactProduct& given, const ExactProduct& quantized,
                  const Matrix<double>& c);

}  // namespace lpmac
