// Elementary functions built from +, -, × and ÷ alone, so that their bits are the same with any
// maths library. Each has a relative error below 1e-13.
#pragma once

namespace lpmac::portable {

double exp(double x);
double log(double x);  // of a positive, finite x

// Φ(x), the standard normal distribution function.
double normal_cdf(double x);

}  // namespace lpmac::portable
