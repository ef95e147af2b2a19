#include "lpmac/formats/round_many.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "lpmac/formats/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lpmac/formats/round_many.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lpmac::HWY_NAMESPACE {
namespace {

#include "lpmac/formats/vector_round-inl.hpp"

// Between these, no step of the vector code leaves the normal range of float.
constexpr float least_vector_value = 0x1p-100F;
constexpr float most_vector_value = 0x1p60F;

// Rounds whole vectors from the start of `values`, until one needs the scalar code. Returns how
// many values it has rounded.
std::size_t round_vectors(const Rounder& rounder, std::span<float> values, EventCounts& counts) {
  const Format& format = rounder.format;
  const Tag<float> tag;
  const VectorRounder<float> round(rounder, least_vector_value, most_vector_value);
  const auto unit = splat(static_cast<float>(power_of_two(format.unit_exponent())));
  const auto lowest = splat(static_cast<float>(format.lowest()));
  const auto largest = splat(static_cast<float>(format.largest()));
  const auto flushed_below =
      splat(rounder.flush_subnormals ? static_cast<float>(power_of_two(format.min_exponent())) : 0);
  // Adding +0 turns -0 into +0, and adding -0 changes nothing.
  const auto zero = splat(format.has_negative_zero() ? -0.0F : 0.0F);

  std::size_t done = 0;
  for (; done + vector_lanes<float> <= values.size(); done += vector_lanes<float>) {
    const auto x = load(&values[done]);
    const auto in_reach = hn::And(hn::Ge(hn::Abs(x), splat(least_vector_value)),
                                  hn::Le(hn::Abs(x), splat(most_vector_value)));
    if (!hn::AllTrue(tag, hn::Or(in_reach, is_zero<float>(x)))) break;
    const auto y =
        format.is_integer()
            ? hn::Mul(to_integer<float>(rounder.mode, hn::Mul(x, inverse_power<float>(unit))), unit)
            : round.unbounded(rounder.mode, x);
    const auto below = hn::Lt(y, lowest);
    const auto above = hn::Gt(y, largest);
    const std::size_t beyond = hn::CountTrue(tag, hn::Or(below, above));
    if (beyond != 0 && rounder.overflow != Overflow::saturate) break;
    const auto flushed = hn::AndNot(is_zero<float>(y), hn::Lt(hn::Abs(y), flushed_below));
    counts.saturated += beyond;
    counts.flushed += hn::CountTrue(tag, flushed);
    counts.underflowed += hn::CountTrue(tag, hn::And(in_reach, is_zero<float>(y)));
    const auto clamped = hn::IfThenElse(below, lowest, hn::IfThenElse(above, largest, y));
    store(hn::Add(hn::IfThenElse(flushed, hn::And(y, splat(-0.0F)), clamped), zero), &values[done]);
  }
  return done;
}

}  // namespace
}  // namespace lpmac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lpmac {

HWY_EXPORT(round_vectors);

double round_element(const Rounder& rounder, double value, const Dice& dice, Stream stream,
                     EventCounts& counts) {
  const double result =
      rounder(value, counts, rounder.mode == Rounding::sr ? dice.draw(stream) : 0);
  if (!std::isfinite(value) && !std::isfinite(result)) ++counts.non_finite;
  return result;
}

void round_many(const Rounder& rounder, std::span<float> values, Dice dice, Stream stream,
                EventCounts& counts) {
  prepare_simd();
  const Format& format = rounder.format;
  // A very large unit would take small values out of float's range as they are divided by it.
  const bool vectorised = rounder.mode != Rounding::sr && format.min_exponent() <= 20 &&
                          (format.is_integer() || format.fraction_bits > 0);
  constexpr std::size_t scalar_run = 16;
  const std::size_t first_col = dice.col;
  for (std::size_t done = 0; done < values.size();) {
    if (vectorised)
      done += HWY_DYNAMIC_DISPATCH(round_vectors)(rounder, values.subspan(done), counts);
    for (const std::size_t end = std::min(done + scalar_run, values.size()); done < end; ++done) {
      dice.col = first_col + done;
      values[done] = static_cast<float>(round_element(rounder, values[done], dice, stream, counts));
    }
  }
}

}  // namespace lpmac
#endif
