#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>

#include "lpmac/arith/terms.hpp"

namespace lpmac {

Number exact_sum(std::span<const Term> terms, Rounding mode) {
  namespace mp = boost::multiprecision;
  using BigInteger = mp::number<mp::cpp_int_backend<512, 0>, mp::et_off>;
  if (const auto special = non_finite_sum(terms)) return *special;

  const Number& first = terms.front().value;
  int unit = first.unit;
  bool same_signs = true;
  for (const Term& term : terms) {
    unit = std::min(unit, term.value.unit);
    same_signs = same_signs && term.value.negative == first.negative;
  }
  BigInteger sum;
  for (const Term& term : terms) {
    const BigInteger magnitude = BigInteger(term.value.significand) << (term.value.unit - unit);
    sum += term.value.negative ? -magnitude : magnitude;
  }
  if (sum == 0) return {0, 0, same_signs ? first.negative : mode == Rounding::rd};

  const BigInteger magnitude = abs(sum);
  const int excess = std::max(static_cast<int>(msb(magnitude)) - 120, 0);
  const bool sticky = static_cast<int>(lsb(magnitude)) < excess;
  return {static_cast<Uint128>(magnitude >> excess) | static_cast<Uint128>(sticky), unit + excess,
          sum < 0};
}

}  // namespace lpmac
