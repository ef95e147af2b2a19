#include "lpmac/quant/spec.hpp"

#include "lpmac/support/error.hpp"
#include "lpmac/support/range.hpp"

namespace lpmac {
namespace {

const Names<std::optional<Block>>& block_words() {
  static const Names<std::optional<Block>> names("block (or give LINESxK, such as 1x32)",
                                                 {{"none", std::nullopt},
                                                  {"tensor", Block{}},
                                                  {"row", Block{1, Block::whole}},
                                                  {"channel", Block{1, Block::whole}}});
  return names;
}

void validate_scale(const OperandSpec& spec, std::string_view table) {
  const ScaleSpec& scale = spec.scale;
  if (!scale.format.has_nan() || !fp32.holds(scale.format)) {
    throw InputError(
        "{}.scale.format = {} must have a NaN and fit in fp32, as fp16, e8m0 and e4m3 do", table,
        format_name(scale.format));
  }
  if ((scale.zero_point || scale.symmetric) && !spec.format.is_integer()) {
    throw InputError("{0}.scale.{1} needs an integer {0}.format, not {2}", table,
                     scale.zero_point ? "zero_point" : "symmetric", format_name(spec.format));
  }
  if (scale.zero_point && (scale.symmetric || scale.rule == ScaleRule::exponent)) {
    throw InputError("{0}.scale.zero_point contradicts {0}.scale.{1}", table,
                     scale.symmetric ? "symmetric" : "rule = exponent");
  }
  if (scale.zero_point && spec.format.bits > scale.format.bits) {
    throw InputError(
        "{0}.scale.zero_point is stored as wide as {0}.scale.format = {1}, which is "
        "narrower than {0}.format = {2}",
        table, format_name(scale.format), format_name(spec.format));
  }
}

}  // namespace

std::optional<Block> parse_block(std::string_view text) {
  const std::vector<std::string> sizes = split(lower(text), 'x');
  if (sizes.size() != 2) return block_words().parse(text);
  const auto size = [](const std::string& digits) {
    return static_cast<std::size_t>(parse_integer(digits, 1, 1 << 24));
  };
  return Block{size(sizes[0]), size(sizes[1])};
}

std::string block_name(const std::optional<Block>& block) {
  if (!block || block->k == Block::whole) return block_words()[block];
  return fmt::format("{}x{}", block->lines, block->k);
}

Rounder OperandSpec::rounder() const {
  const bool saturates = scale.block || format.bits <= 8 || !format.has_nan();
  return {format, rounding, overflow.value_or(saturates ? Overflow::saturate : Overflow::special),
          flush_subnormals};
}

double OperandSpec::bits_per_element(std::size_t lines, std::size_t k) const {
  if (!scale.block || lines == 0 || k == 0) return format.bits;
  const std::size_t blocks = ceil_div(lines, scale.block->lines) * ceil_div(k, scale.block->k);
  const std::size_t scale_bits =
      blocks * scale.format.bits * (scale.zero_point ? 2 : 1) + (scale.tensor_scale ? 32 : 0);
  return format.bits + static_cast<double>(scale_bits) / static_cast<double>(lines * k);
}

void validate(const OperandSpec& spec, std::string_view table) {
  const std::string name = format_name(spec.format);
  if (!fp32.holds(spec.format)) {
    throw InputError("{}.format = {} has values that fp32 lacks; an operand must fit in fp32",
                     table, name);
  }
  if (spec.format.encoding == Encoding::power) {
    throw InputError("{0}.format = {1} has no zero or sign; it is meant for {0}.scale.format",
                     table, name);
  }
  if (spec.overflow == Overflow::special && !spec.format.has_nan()) {
    throw InputError(
        "{0}.overflow = special needs an infinity or NaN, and {0}.format = {1} has "
        "neither; use saturate",
        table, name);
  }
  if (spec.scale.block) validate_scale(spec, table);
}

}  // namespace lpmac
