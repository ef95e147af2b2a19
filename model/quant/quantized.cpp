#include "lpmac/quant/quantized.hpp"

namespace lpmac {

Matrix<double> Quantized::dequantize(Range rows, Range cols) const {
  Matrix<double> values(rows, cols);
  const Range blocks = cols.blocks(block.cols);
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    std::size_t col = cols.begin;
    for (std::size_t index = blocks.begin; index < blocks.end; ++index) {
      const double scale = static_cast<double>(tensor_scale) *
                           (scales.empty() ? 1.0F : scales(row / block.rows, index));
      for (const std::size_t end = std::min(cols.end, (index + 1) * block.cols); col < end; ++col) {
        values(row, col) = elements(row, col) * scale;
      }
    }
  }
  return values;
}

}  // namespace lpmac
