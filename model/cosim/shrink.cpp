#include "lpmac/cosim/shrink.hpp"

namespace lpmac {
namespace {

using Fails = std::function<bool(const DotCase&)>;

// Sets `value`, a part of `dot`, to `simpler` if the case still fails then.
template <class T>
bool try_value(const DotCase& dot, T& value, T simpler, const Fails& fails) {
  const T before = value;
  if (same_bits(before, simpler)) return false;
  value = simpler;
  if (fails(dot)) return true;
  value = before;
  return false;
}

template <class T>
T leading_bit(T x) {
  return x == 0 || !std::isfinite(x) ? x : std::copysign(std::ldexp(T{1}, std::ilogb(x)), x);
}

bool simplify_values(DotCase& dot, const Fails& fails) {
  bool changed =
      try_value(dot, dot.c, 0.0, fails) || try_value(dot, dot.c, leading_bit(dot.c), fails);
  for (Quantized* operand : {&dot.a, &dot.b}) {
    for (float& x : operand->elements.values()) {
      changed |= try_value(dot, x, 0.0F, fails) || try_value(dot, x, leading_bit(x), fails);
    }
    for (float& scale : operand->scales.values()) changed |= try_value(dot, scale, 1.0F, fails);
  }
  return changed;
}

}  // namespace

DotCase shrink(const Numerics& numerics, DotCase dot, std::size_t shortest, const Fails& fails) {
  do {
    for (std::size_t cut = dot.k() / 2; cut > 0; cut /= 2) {
      while (dot.k() >= shortest + cut) {
        DotCase shorter = output_case(numerics, dot.a, dot.b, 0, 0, {0, dot.k() - cut}, dot.c);
        if (!fails(shorter)) break;
        dot = std::move(shorter);
      }
    }
  } while (simplify_values(dot, fails));
  return dot;
}

}  // namespace lpmac
