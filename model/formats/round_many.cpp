#include "lpmac/formats/round_many.hpp"

namespace lpmac {

double round_element(const Rounder& rounder, double value, const Dice& dice, Stream stream,
                     EventCounts& counts) {
  const double result =
      rounder(value, counts, rounder.mode == Rounding::sr ? dice.draw(stream) : 0);
  if (!std::isfinite(value) && !std::isfinite(result)) ++counts.non_finite;
  return result;
}

void round_many(const Rounder& rounder, std::span<float> values, Dice dice, Stream stream,
                EventCounts& counts) {
  for (float& value : values) {
    value = static_cast<float>(round_element(rounder, value, dice, stream, counts));
    ++dice.col;
  }
}

}  // namespace lpmac
