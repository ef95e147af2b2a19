#include "lpmac/arith/step.hpp"

#include <algorithm>
#include <climits>

#include "lpmac/arith/terms.hpp"

namespace lpmac {
namespace {

// The exponent of a sum without non-zero terms: below any real one, with room to subtract.
constexpr int no_exponent = INT_MIN / 2;

// A step rounds at most 2 × lanes times; `node` numbers those roundings.
std::uint32_t step_draw(const StepRule& rule, const StepContext& context, std::size_t node) {
  if (rule.accumulator.mode != Rounding::sr) return 0;
  return context.dice.draw(Stream::step, 2 * context.position + node);
}

// Aligns every `stride`-th term to the largest exponent among them, cuts them and adds them.
Term aligned_sum(const StepRule& rule, std::span<const Term> terms, std::size_t stride = 1) {
  int exponent = rule.dot.exponent_floor.value_or(no_exponent);
  for (std::size_t i = 0; i < terms.size(); i += stride) {
    if (!terms[i].value.is_zero()) exponent = std::max(exponent, terms[i].exponent);
  }
  const int unit = exponent - rule.alignment_bits;
  Int128 sum = 0;
  for (std::size_t i = 0; i < terms.size(); i += stride) {
    sum += round_to_unit(terms[i].value, unit, rule.dot.cut);
  }
  return {Number::from_integer(sum, unit), exponent};
}

// `terms` ends with the running sum, here and in split_sum.
Number fused_sum(const StepRule& rule, std::span<const Term> terms) {
  if (const auto special = non_finite_sum(terms)) return *special;
  return aligned_sum(rule, terms).value;
}

// The products' sum: aligned within each group of lanes, then across the groups.
Term grouped_sum(const StepRule& rule, std::span<const Term> products) {
  thread_local std::vector<Term> groups;
  groups.clear();
  int exponent = no_exponent;
  for (std::size_t first = 0; first < rule.dot.split_groups; ++first) {
    groups.push_back(aligned_sum(rule, products.subspan(first), rule.dot.split_groups));
    exponent = std::max(exponent, groups.back().exponent);
  }
  const int unit = exponent - rule.alignment_bits;
  Int128 sum = 0;
  for (const Term& group : groups) sum += round_to_unit(group.value, unit, Rounding::rd);
  return {Number::from_integer(sum, unit), exponent};
}

Number split_sum(const StepRule& rule, std::span<Term> terms, StageCounts& counts) {
  if (const auto special = non_finite_sum(terms)) return *special;
  const std::span<Term> products = terms.first(terms.size() - 1);
  const int max_exponent = rule.accumulator.format.max_exponent();
  for (Term& product : products) {
    if (product.value.significand != 0 && product.value.log2() > max_exponent) {
      product.value = {0, 0, product.value.negative, Number::Kind::infinite};
      ++counts.products.non_finite;
    }
  }
  if (const auto special = non_finite_sum(terms)) return *special;

  const Term s = grouped_sum(rule, products);
  const Term& c = terms.back();
  const int exponent = std::max(s.exponent, c.exponent);
  const int c_unit = exponent - rule.alignment_bits;
  const int s_unit = c_unit - rule.dot.split_extra_bits;
  Int128 sum = round_to_unit(s.value, s_unit, Rounding::rd);
  if (exponent - c.exponent <= rule.dot.split_cutoff.value_or(INT_MAX)) {
    sum += round_to_unit(c.value, c_unit, Rounding::rd) << rule.dot.split_extra_bits;
  }
  return Number::from_integer(sum, s_unit);
}

Number integer_sum(const StepRule& rule, std::span<const Term> terms) {
  const int unit = rule.accumulator.format.unit_exponent();
  Int128 sum = 0;
  for (const Term& term : terms) sum += round_to_unit(term.value, unit, Rounding::rz);
  return Number::from_integer(sum, unit);
}

// The tree's root plus `c`, before the last rounding.
Number tree_sum(const StepRule& rule, std::span<const Lane> lanes, double c, StepContext& context) {
  thread_local std::vector<double> level;
  level.clear();
  std::size_t node = 1;
  for (const Lane& lane : lanes) {
    level.push_back(rule.product(Number::from(lane.a) * Number::from(lane.b),
                                 context.counts.products, step_draw(rule, context, node++)));
  }
  for (std::size_t width = level.size(); width > 1; width = (width + 1) / 2) {
    for (std::size_t i = 0; i + 1 < width; i += 2) {
      level[i / 2] = multiply_add(rule.accumulator, level[i], 1, level[i + 1],
                                  context.counts.accumulator, step_draw(rule, context, node++));
    }
    if (width % 2 != 0) level[width / 2] = level[width - 1];
  }
  return add(Number::from(level.front()), Number::from(c), rule.accumulator.mode);
}

Number step_sum(const StepRule& rule, std::span<const Lane> lanes, double c, StepContext& context) {
  if (rule.dot.kind == DotKind::tree) return tree_sum(rule, lanes, c, context);
  thread_local std::vector<Term> terms;
  form_products(rule, lanes, context.counts, terms);
  terms.push_back(term_of(rule.accumulator.format, c));
  switch (rule.dot.kind) {
    case DotKind::fused: return fused_sum(rule, terms);
    case DotKind::split: return split_sum(rule, terms, context.counts);
    case DotKind::integer: return integer_sum(rule, terms);
    default: return exact_sum(terms, rule.accumulator.mode);
  }
}

Rounder accumulator_rounder(DotKind kind, const AccumulatorSpec& spec, const Format& a,
                            const Format& b) {
  if (kind == DotKind::integer) {
    return {integer_format(spec.integer_bits, a.fraction_bits + b.fraction_bits), Rounding::rne,
            spec.integer_overflow};
  }
  return {ieee_format(spec.exponent_bits, spec.fraction_bits), spec.rounding, spec.overflow,
          spec.flush_subnormals};
}

}  // namespace

StepRule::StepRule(const DotSpec& dot, const AccumulatorSpec& accumulator, const InputFormats& a,
                   const InputFormats& b)
    : dot(dot),
      a{dot.operand_format.value_or(a.element), a.scale},
      b{dot.operand_format.value_or(b.element), b.scale},
      accumulator(accumulator_rounder(dot.kind, accumulator, a.element, b.element)),
      product{dot.product_format.value_or(this->accumulator.format), accumulator.rounding,
              accumulator.overflow, dot.flush_products && dot.kind != DotKind::integer},
      alignment_bits(accumulator.fraction_bits + dot.guard_bits) {}

StageCounts& StageCounts::operator+=(const StageCounts& other) {
  a += other.a;
  b += other.b;
  products += other.products;
  accumulator += other.accumulator;
  promotion += other.promotion;
  epilogue += other.epilogue;
  return *this;
}

double step(const StepRule& rule, std::span<const Lane> lanes, double c, StepContext& context) {
  return rule.accumulator(step_sum(rule, lanes, c, context), context.counts.accumulator,
                          step_draw(rule, context, 0));
}

double multiply_add(const Rounder& round, double x, float scale, double y, EventCounts& counts,
                    std::uint32_t draw) {
  return round(add(Number::from(x) * Number::from(scale), Number::from(y), round.mode), counts,
               draw);
}

}  // namespace lpmac
