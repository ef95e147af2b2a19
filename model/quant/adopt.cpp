#include <algorithm>
#include <bit>

#include "lpmac/quant/quantize.hpp"
#include "lpmac/support/error.hpp"
#include "lpmac/support/parallel.hpp"

namespace lpmac {
namespace {

// A scalar serves the whole tensor, and a vector has one value for each row of A or column of B.
Matrix<float> block_grid(const Tensor& grid, Side side) {
  if (grid.shape().size() != 1 || side == Side::b) return grid.read<float>();
  return grid.broadcast(1, grid.cols()).transposed().read<float>();
}

// The block length that cuts `size` into `count` blocks. A ragged end can leave several, and
// then a power of two is the likeliest.
std::size_t block_length(std::size_t size, std::size_t count, std::size_t preferred) {
  const std::size_t shortest = ceil_div(size, std::max<std::size_t>(count, 1));
  const std::size_t even = count != 0 && size % count == 0 ? shortest : 0;
  for (const std::size_t length : {preferred, std::bit_ceil(shortest), even}) {
    if (length != 0 && ceil_div(size, length) == count) return length;
  }
  throw InputError("{} scales do not fit an axis of {} elements", count, size);
}

// The given scales and zero points, with the blocks that their shape implies.
Quantized given_scales(const GivenOperand& given, const OperandSpec& spec, Side side) {
  Quantized operand;
  operand.tensor_scale = given.tensor_scale;
  if (!given.scales) return operand;
  operand.scales = block_grid(*given.scales, side);
  const BlockShape preferred = oriented(spec.scale.block.value_or(Block{}), side);
  operand.block = {block_length(given.values.rows(), operand.scales.rows().size(), preferred.rows),
                   block_length(given.values.cols(), operand.scales.cols().size(), preferred.cols)};
  if (!given.zero_points) return operand;
  operand.zero_points = block_grid(*given.zero_points, side);
  if (operand.zero_points.rows() != operand.scales.rows() ||
      operand.zero_points.cols() != operand.scales.cols()) {
    throw InputError("the zero points are {} and the scales {}; they must have one shape",
                     shape_text(given.zero_points->shape()), shape_text(given.scales->shape()));
  }
  return operand;
}

void load_elements(const Tensor& values, Quantized& operand) {
  operand.elements = values.read<float>();
  if (operand.zero_points.empty()) return;
  for (std::size_t row = 0; row < values.rows(); ++row) {
    for (std::size_t col = 0; col < values.cols(); ++col) {
      operand.elements(row, col) -=
          operand.zero_points(row / operand.block.rows, col / operand.block.cols);
    }
  }
}

void require_values_of(const Format& format, const Tensor& tensor, std::string_view what) {
  if (tensor.format() == format) return;
  const Matrix<double> values = tensor.read<double>();
  for (const double value : values.values()) {
    if (representable(format, value)) continue;
    throw InputError("the {} {} is not a value of {}", what, value, format_name(format));
  }
}

void require_same_layout(const GivenOperand& given, const Quantized& operand,
                         const ScaleSpec& scale, Side side) {
  if (given.scales.has_value() != scale.block.has_value()) {
    throw InputError("{}", scale.block ? "the design has scales and the data has none"
                                       : "the data has scales and the design has none");
  }
  const BlockShape block = oriented(scale.block.value_or(Block{}), side);
  if (operand.block.rows != block.rows || operand.block.cols != block.cols) {
    throw InputError("scales of shape {} do not fit the design's block, {}",
                     shape_text(given.scales->shape()), block_name(scale.block));
  }
  if (given.zero_points && !scale.zero_point) throw InputError("the design has no zero points");
  if (given.tensor_scale != 1 && !scale.tensor_scale) {
    throw InputError("the design has no second, per-tensor scale");
  }
}

}  // namespace

Quantized adopt(const GivenOperand& given, const OperandSpec& spec, Side side) {
  const FloatEnvironment environment;
  Quantized operand = given_scales(given, spec, side);
  require_same_layout(given, operand, spec.scale, side);
  require_values_of(spec.format, given.values, "element");
  if (given.scales) require_values_of(spec.scale.format, *given.scales, "scale");
  if (given.zero_points) require_values_of(spec.format, *given.zero_points, "zero point");
  if (spec.scale.zero_point && !given.zero_points) {
    operand.zero_points = Matrix<float>(operand.scales.rows(), operand.scales.cols());
  }
  load_elements(given.values, operand);
  // Flushing belongs to the multiplier's inputs, so it holds for given elements too.
  if (spec.flush_subnormals) {
    const double smallest = power_of_two(spec.format.min_exponent());
    const float negative_zero = spec.format.has_negative_zero() ? -0.0F : 0.0F;
    for (float& value : operand.elements.values()) {
      if (value != 0 && std::abs(value) < smallest) value = value < 0 ? negative_zero : 0;
    }
  }
  return operand;
}

Tensor real_values(const GivenOperand& given, const OperandSpec& spec, Side side) {
  if (!given.scales) return given.values;
  const FloatEnvironment environment;
  Quantized operand = given_scales(given, spec, side);
  load_elements(given.values, operand);
  return Tensor(operand.dequantize(operand.elements.rows(), operand.elements.cols()));
}

}  // namespace lpmac
