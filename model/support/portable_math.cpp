#include "lpmac/support/portable_math.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

// floor, frexp and ldexp are exact operations, so they too are the same everywhere.
namespace lpmac::portable {

double exp(double x) {
  if (std::isnan(x)) return x;
  x = std::clamp(x, -800.0, 800.0);
  // ln 2 in two parts; the first is short enough for n × it to be exact.
  constexpr double ln2_high = 0x1.62e42fee00000p-1;
  constexpr double ln2_low = 0x1.a39ef35793c76p-33;
  const double n = std::floor(x * std::numbers::log2e + 0.5);
  const double rest = (x - n * ln2_high) - n * ln2_low;
  double series = 1;
  for (int i = 14; i > 0; --i) series = 1 + series * (rest / i);
  return std::ldexp(series, static_cast<int>(n));
}

double log(double x) {
  int exponent = 0;
  double fraction = std::frexp(x, &exponent);
  if (fraction < std::numbers::sqrt2 / 2) {
    fraction *= 2;
    --exponent;
  }
  // log f = 2 atanh((f - 1) / (f + 1))
  const double z = (fraction - 1) / (fraction + 1);
  double series = 0;
#pragma GCC unroll 10
  for (int i = 19; i > 0; i -= 2) series = series * (z * z) + 1.0 / i;
  return 2 * z * series + exponent * std::numbers::ln2;
}

double normal_cdf(double x) {
  if (std::isnan(x)) return x;
  const double t = std::min(std::abs(x), 40.0);
  const double density = exp(-t * t / 2) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  double tail = 0;  // Φ(-t)
  if (t < 2) {
    double series = 1;
    for (int i = 51; i > 1; i -= 2) series = 1 + series * (t * t / i);
    tail = 0.5 - density * t * series;
  } else {
    // Laplace's continued fraction, which needs fewer terms the further out t is.
    double denominator = t;
    for (int i = 12 + static_cast<int>(400 / (t * t)); i > 0; --i)
      denominator = t + i / denominator;
    tail = density / denominator;
  }
  return x < 0 ? tail : 1 - tail;
}

}  // namespace lpmac::portable
