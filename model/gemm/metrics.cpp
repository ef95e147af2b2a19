#include "lpmac/gemm/metrics.hpp"

#include <algorithm>
#include <cmath>

#include "lpmac/support/parallel.hpp"

namespace lpmac {
namespace {

// No error at all is a ratio of zero, even where the yardstick is zero.
double error_ratio(double error, double size) { return error == 0 ? 0 : error / size; }

// Unlike std::max, it keeps a NaN.
double worse(double x, double y) { return std::isnan(y) ? y : std::max(x, y); }

void add_output(ErrorSums& sums, const Format& format, double d, double given, double quantized) {
  const double error = d - quantized;
  sums.outputs += 1;
  sums.non_finite_outputs += std::isfinite(d) ? 0 : 1;
  sums.given_squares += given * given;
  sums.quantized_squares += quantized * quantized;
  sums.total_squares += (d - given) * (d - given);
  sums.quantization_squares += (quantized - given) * (quantized - given);
  sums.accumulation_squares += error * error;
  sums.signed_error += quantized < 0 ? -error : error;
  sums.quantized_magnitude += std::abs(quantized);
  sums.max_abs_error = worse(sums.max_abs_error, std::abs(d - given));
  sums.max_ulp_error = worse(sums.max_ulp_error, std::abs(error) / ulp(format, quantized));
}

}  // namespace

void ErrorSums::add(const ErrorSums& other, double weight) {
  for (double ErrorSums::*sum :
       {&ErrorSums::outputs, &ErrorSums::non_finite_outputs, &ErrorSums::given_squares,
        &ErrorSums::quantized_squares, &ErrorSums::total_squares, &ErrorSums::quantization_squares,
        &ErrorSums::accumulation_squares, &ErrorSums::signed_error, &ErrorSums::quantized_magnitude,
        &ErrorSums::product_magnitude, &ErrorSums::sum_magnitude, &ErrorSums::guide_magnitude}) {
    this->*sum += weight * other.*sum;
  }
  max_abs_error = worse(max_abs_error, other.max_abs_error);
  max_ulp_error = worse(max_ulp_error, other.max_ulp_error);
}

double ErrorSums::rel_error() const { return std::sqrt(error_ratio(total_squares, given_squares)); }

double ErrorSums::quantization_error() const {
  return std::sqrt(error_ratio(quantization_squares, given_squares));
}

double ErrorSums::accumulation_error() const {
  return std::sqrt(error_ratio(accumulation_squares, quantized_squares));
}

double ErrorSums::bias() const { return error_ratio(signed_error, quantized_magnitude); }
double ErrorSums::sqnr_db() const { return -20 * std::log10(rel_error()); }
double ErrorSums::condition_number() const { return product_magnitude / sum_magnitude; }
double ErrorSums::error_guide() const { return error_ratio(guide_magnitude, sum_magnitude); }

ErrorSums measure(const Numerics& numerics, std::size_t k, const Matrix<double>& d,
                  const ExactProduct& given, const ExactProduct& quantized,
                  const Matrix<double>& c) {
  const Format format = numerics.output_format();
  std::vector<ErrorSums> rows(d.rows().size());
  parallel_for(rows.size(), [&](std::size_t index) {
    const std::size_t row = d.rows().begin + index;
    ErrorSums sums;
    for (std::size_t col = d.cols().begin; col < d.cols().end; ++col) {
      const double addend = c.empty() ? 0 : c(row, col);
      add_output(sums, format, d(row, col),
                 ideal_epilogue(numerics.epilogue, given.values(row, col), addend),
                 ideal_epilogue(numerics.epilogue, quantized.values(row, col), addend));
      sums.sum_magnitude += std::abs(given.values(row, col));
    }
    rows[index] = sums;
  });

  ErrorSums total;
  for (const ErrorSums& row : rows) total.add(row);
  const bool rounds = numerics.dot.kind != DotKind::integer;
  const double epsilon = rounds ? power_of_two(-numerics.accumulator.fraction_bits) : 0;
  total.product_magnitude = given.magnitude;
  total.guide_magnitude = given.magnitude * static_cast<double>(k) * epsilon;
  return total;
}

}  // namespace lpmac
