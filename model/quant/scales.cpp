#include "lpmac/quant/scales.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "lpmac/formats/round_many.hpp"
#include "lpmac/support/parallel.hpp"

namespace lpmac {
namespace {

constexpr float smallest_normal = std::numeric_limits<float>::min();

// The extremes of a block and zero.
struct Extent {
  float low = 0;
  float high = 0;
};

// Those of a row of blocks, field by field, so that loops over them vectorise.
struct Extents {
  explicit Extents(std::size_t count) : lows(count), highs(count), poisons(count) {}

  Extent operator[](std::size_t i) const { return {lows[i], highs[i]}; }

  void add_each(const float* values) {
#pragma omp simd
    for (std::size_t i = 0; i < lows.size(); ++i) {
      lows[i] = values[i] < lows[i] ? values[i] : lows[i];
      highs[i] = values[i] > highs[i] ? values[i] : highs[i];
      poisons[i] += values[i] * 0;
    }
  }

  void add_run(std::size_t i, std::span<const float> values) {
    float low = lows[i];
    float high = highs[i];
    float poison = poisons[i];
#pragma omp simd reduction(min : low) reduction(max : high) reduction(+ : poison)
    for (std::size_t j = 0; j < values.size(); ++j) {
      low = values[j] < low ? values[j] : low;
      high = values[j] > high ? values[j] : high;
      poison += values[j] * 0;
    }
    lows[i] = low;
    highs[i] = high;
    poisons[i] = poison;
  }

  std::vector<float> lows, highs;
  std::vector<float> poisons;  // NaN once any value is not finite
};

Extents block_extents(const Matrix<float>& values, const BlockShape& block, std::size_t block_row) {
  Extents extents(values.cols().blocks(block.cols).size());
  const Range rows = values.rows().piece(block_row, block.rows);
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    if (block.cols == 1) extents.add_each(values.row(row, values.cols()).data());
    for (std::size_t i = 0; i < extents.lows.size() && block.cols != 1; ++i) {
      extents.add_run(i, values.row(row, values.cols().piece(i, block.cols)));
    }
  }
  return extents;
}

// The scale rule with its constants. All arithmetic is fp32, as in the tools that it follows.
class ScaleChooser {
 public:
  explicit ScaleChooser(const OperandSpec& spec)
      : spec_(spec.scale),
        max_exponent_(spec.format.max_exponent()),
        max_(static_cast<float>(spec.format.largest() -
                                (spec_.zero_point ? spec.format.lowest() : 0))),
        // A scale is never zero, and never so small that its reciprocal overflows.
        least_(std::max({static_cast<float>(spec_.min_scale),
                         static_cast<float>(power_of_two(spec_.format.unit_exponent())),
                         spec_.apply == ScaleApply::reciprocal ? smallest_normal : 0})) {}

  [[nodiscard]] float amax(const Extent& extent) const {
    const float span =
        spec_.zero_point ? extent.high - extent.low : std::max(extent.high, -extent.low);
    return std::clamp(span, static_cast<float>(spec_.min_amax), std::numeric_limits<float>::max());
  }

  [[nodiscard]] float tensor_scale(const std::vector<Extents>& rows) const {
    float largest = 0;
    for (const Extents& extents : rows) {
      for (std::size_t i = 0; i < extents.lows.size(); ++i) {
        if (extents.poisons[i] == 0) largest = std::max(largest, amax(extents[i]));
      }
    }
    const float scale = largest / (max_ * static_cast<float>(spec_.format.largest()));
    return largest == 0 ? 1 : std::max({scale, smallest_normal / least_, smallest_normal});
  }

  void block_scales(const Extents& extents, float tensor_scale, std::span<float> scales) const {
    for (std::size_t i = 0; i < scales.size(); ++i) {
      scales[i] = extents.poisons[i] != 0
                      ? std::numeric_limits<float>::quiet_NaN()
                      : std::max(ideal(amax(extents[i])) / tensor_scale, least_);
    }
    EventCounts ignored;
    round_many({spec_.format, spec_.rounding, Overflow::saturate}, scales, {}, Stream::a, ignored);
  }

 private:
  [[nodiscard]] float ideal(float amax) const {
    if (spec_.rule == ScaleRule::ratio || amax == 0) return amax / max_;
    if (spec_.rule == ScaleRule::reciprocal) return amax * (1 / max_);
    return static_cast<float>(power_of_two(Number::from(amax).log2() - max_exponent_));
  }

  ScaleSpec spec_;
  int max_exponent_;
  float max_;
  float least_;
};

// The code that stands for zero, so that the block's lowest value gets the lowest code.
float zero_point(const Format& format, float low, float scale) {
  const float offset = static_cast<float>(format.lowest()) - low / scale;
  return static_cast<float>(Rounder{format, Rounding::rne, Overflow::saturate}(offset));
}

}  // namespace

void choose_scales(const OperandSpec& spec, Quantized& operand) {
  const Range rows = operand.elements.rows().blocks(operand.block.rows);
  const Range cols = operand.elements.cols().blocks(operand.block.cols);
  std::vector<Extents> extents(rows.size(), Extents(0));
  parallel_for(rows.size(), [&](std::size_t row) {
    extents[row] = block_extents(operand.elements, operand.block, row);
  });
  const ScaleChooser chooser(spec);
  if (spec.scale.tensor_scale) operand.tensor_scale = chooser.tensor_scale(extents);
  operand.scales = Matrix<float>(rows, cols);
  if (spec.scale.zero_point) operand.zero_points = operand.scales;
  parallel_for(rows.size(), [&](std::size_t row) {
    chooser.block_scales(extents[row], operand.tensor_scale, operand.scales.row(row, cols));
    for (std::size_t col = 0; col < cols.size() && spec.scale.zero_point; ++col) {
      operand.zero_points(row, col) = zero_point(spec.format, extents[row].lows[col],
                                                 operand.scales(row, col) * operand.tensor_scale);
    }
  });
}

}  // namespace lpmac
