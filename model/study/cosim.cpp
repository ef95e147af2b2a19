#include "lpmac/study/cosim.hpp"

#include "lpmac/study/operand.hpp"
#include "lpmac/study/run.hpp"

namespace lpmac {

bool shrink_array(ArraySpec& array) {
  constexpr std::size_t quick_units = 256;
  const bool large = array.rows * array.cols > quick_units;
  while (array.rows * array.cols > quick_units) {
    std::size_t& longer = array.rows > array.cols ? array.rows : array.cols;
    longer = ceil_div(longer, 2);
  }
  return large;
}

ProductReport cosimulate_workload(const Design& design, const Workload& work,
                                  const CosimOptions& options) {
  ProductReport total;
  for (const Layer& layer : work.layers) {
    const Design own = layer_design(design, layer);
    const LayerTensors tensors = layer_tensors(layer, work.data);
    const PreparedOperand a = prepare_operand(tensors.a, own.numerics, Side::a);
    const PreparedOperand b = prepare_operand(tensors.b, own.numerics, Side::b);
    const Matrix<double> c = tensors.c ? tensors.c->read<double>() : Matrix<double>();
    const ProductReport report = cosimulate_product(own, {&a.quantized, &b.quantized, &c}, options);
    total.add(report);
    total.model.add(report.model);
    total.rtl.add(report.rtl);
    if (!report.passed()) break;
  }
  return total;
}

}  // namespace lpmac
