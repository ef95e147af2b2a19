#include "lpmac/quant/scales.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "lpmac/support/parallel.hpp"

namespace lpmac {
namespace {

constexpr float smallest_normal = std::numeric_limits<float>::min();

// The extremes of a block and zero.
struct Extent {
  float low = 0;
  float high = 0;
  float poison = 0;  // NaN once any value is not finite

  void add(float value) {
    low = std::min(low, value);
    high = std::max(high, value);
    poison += value * 0;
  }
};

Matrix<Extent> block_extents(const Matrix<float>& values, const BlockShape& block) {
  Matrix<Extent> extents(values.rows().blocks(block.rows), values.cols().blocks(block.cols));
  parallel_for(extents.rows().size(), [&](std::size_t block_row) {
    const Range rows = values.rows().piece(block_row, block.rows);
    const std::span<Extent> line = extents.row(block_row, extents.cols());
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (std::size_t i = 0; i < line.size(); ++i) {
        Extent extent = line[i];
        for (const float value : values.row(row, values.cols().piece(i, block.cols))) {
          extent.add(value);
        }
        line[i] = extent;
      }
    }
  });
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

  [[nodiscard]] float tensor_scale(std::span<const Extent> extents) const {
    float largest = 0;
    for (const Extent& extent : extents) {
      if (extent.poison == 0) largest = std::max(largest, amax(extent));
    }
    const float scale = largest / (max_ * static_cast<float>(spec_.format.largest()));
    return largest == 0 ? 1 : std::max({scale, smallest_normal / least_, smallest_normal});
  }

  [[nodiscard]] float block_scale(const Extent& extent, float tensor_scale) const {
    if (extent.poison != 0) return std::numeric_limits<float>::quiet_NaN();
    const float scale = std::max(ideal(amax(extent)) / tensor_scale, least_);
    return static_cast<float>(Rounder{spec_.format, spec_.rounding, Overflow::saturate}(scale));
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
  const Matrix<Extent> extents = block_extents(operand.elements, operand.block);
  const ScaleChooser chooser(spec);
  if (spec.scale.tensor_scale) operand.tensor_scale = chooser.tensor_scale(extents.values());
  operand.scales = Matrix<float>(extents.rows(), extents.cols());
  if (spec.scale.zero_point) operand.zero_points = operand.scales;
  parallel_for(extents.rows().size(), [&](std::size_t row) {
    for (std::size_t col = 0; col < extents.cols().size(); ++col) {
      const float scale = chooser.block_scale(extents(row, col), operand.tensor_scale);
      operand.scales(row, col) = scale;
      if (spec.scale.zero_point) {
        operand.zero_points(row, col) =
            zero_point(spec.format, extents(row, col).low, scale * operand.tensor_scale);
      }
    }
  });
}

}  // namespace lpmac
