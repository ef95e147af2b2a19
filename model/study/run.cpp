#include "lpmac/study/run.hpp"

#include "lpmac/study/operand.hpp"

namespace lpmac {

LayerTensors layer_tensors(const Layer& layer, const DataSpec& data) {
  if (!layer.tensors.empty()) return layer.tensors.front();
  return {{generate(data, Side::a, layer.m, layer.k)}, {generate(data, Side::b, layer.n, layer.k)}};
}

LayerResult run_layer(const Design& design, const LayerTensors& tensors,
                      const RunOptions& options) {
  const Numerics& numerics = design.numerics;
  const PreparedOperand a = prepare_operand(tensors.a, numerics, Side::a);
  const PreparedOperand b = prepare_operand(tensors.b, numerics, Side::b);
  const Matrix<double> c = tensors.c ? tensors.c->read<double>() : Matrix<double>();
  Product product = multiply(kernel_of(options.engine), numerics, a.quantized, b.quantized, c);

  LayerResult result{std::move(product.d), product.tally, {}, {a.note, b.note}};
  std::erase(result.notes, "");
  result.tally.counts.a = a.counts;
  result.tally.counts.b = b.counts;
  if (options.metrics) {
    result.errors = measure(numerics, a.real.cols(), result.d, exact_product(a.real, b.real),
                            exact_product(a.quantized, b.quantized), c);
  }
  return result;
}

}  // namespace lpmac
