#include "lpmac/support/error.hpp"
#include "lpmac/workload/workload.hpp"

namespace lpmac {
namespace {

constexpr std::size_t largest_size = INT32_MAX;

// The number of matrices in a tensor.
std::size_t matrix_count(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  if (shape.size() < 3) return 1;
  return tensor.rows() / std::max<std::size_t>(shape[shape.size() - 2], 1);
}

// One matrix of a batch. A tensor with a single matrix serves the whole batch.
Tensor batch_item(const Tensor& tensor, std::size_t item, std::size_t batch) {
  if (tensor.shape().size() < 3) return tensor;
  const std::size_t count = matrix_count(tensor);
  if (count != 1 && count != batch) {
    throw InputError("the shape {} has {} matrices, but the batch of B has {}",
                     shape_text(tensor.shape()), count, batch);
  }
  const Range rows = Range{0, tensor.rows()}.piece(item % count, tensor.rows() / count);
  const Range cols{0, tensor.cols()};
  return fp32.holds(tensor.format()) ? Tensor(tensor.read<float>(rows, cols))
                                     : Tensor(tensor.read<double>(rows, cols));
}

GivenOperand batch_item(GivenOperand operand, std::size_t item, std::size_t batch) {
  operand.values = batch_item(operand.values, item, batch);
  if (operand.scales) operand.scales = batch_item(*operand.scales, item, batch);
  if (operand.zero_points) operand.zero_points = batch_item(*operand.zero_points, item, batch);
  return operand;
}

LayerTensors fit_together(GivenOperand a, GivenOperand b, std::optional<Tensor> c,
                          bool transpose_b) {
  if (transpose_b) b = b.transposed();
  if (a.values.cols() != b.values.rows()) {
    throw InputError("A is {} and B is {}, but A's columns must equal B's rows{}",
                     shape_text(a.values.shape()), shape_text(b.values.shape()),
                     a.values.cols() != b.values.cols() ? ""
                     : transpose_b                      ? "; it fits without --transpose-b"
                                                        : "; it fits with --transpose-b");
  }
  if (c) c = at_place("C", [&] { return c->broadcast(a.values.rows(), b.values.cols()); });
  return {std::move(a), std::move(b), std::move(c)};
}

}  // namespace

void validate(const Layer& layer) {
  double macs = 1;
  for (const std::size_t size : {layer.m, layer.n, layer.k, layer.batch, layer.repeat}) {
    if (size == 0 || size > largest_size) {
      throw InputError("M, N, K, batch and repeat must be from 1 to {}, but are {}, {}, {}, {}, {}",
                       largest_size, layer.m, layer.n, layer.k, layer.batch, layer.repeat);
    }
    macs *= static_cast<double>(size);
  }
  if (macs > 0x1p56) throw InputError("{:.3g} MACs are past the limit of 2^56 for a layer", macs);
}

Layer gemm_layer(std::string_view size) {
  const std::vector<std::string> parts = split(lower(size), 'x');
  if (parts.size() != 3) throw InputError("'{}' is not MxNxK, such as 512x512x4096", size);
  const auto part = [&](std::size_t i) {
    return static_cast<std::size_t>(parse_integer(parts[i], 1, largest_size));
  };
  Layer layer{"gemm", part(0), part(1), part(2)};
  validate(layer);
  return layer;
}

Layer tensor_layer(std::string name, GivenOperand a, GivenOperand b, const std::optional<Tensor>& c,
                   bool transpose_b) {
  Layer layer{std::move(name)};
  if (b.values.shape().size() < 3 || b.values.size() == 0) {
    layer.tensors.push_back(fit_together(std::move(a), std::move(b), c, transpose_b));
  } else {
    layer.batch = matrix_count(b.values);
    for (std::size_t item = 0; item < layer.batch; ++item) {
      layer.tensors.push_back(fit_together(
          batch_item(a, item, layer.batch), batch_item(b, item, layer.batch),
          c ? std::optional(batch_item(*c, item, layer.batch)) : std::nullopt, transpose_b));
    }
  }
  const LayerTensors& first = layer.tensors.front();
  layer.m = first.a.values.rows();
  layer.n = first.b.values.cols();
  layer.k = first.a.values.cols();
  validate(layer);
  return layer;
}

Design layer_design(const Design& design, const Layer& layer) {
  if (layer.overrides.empty()) return design;
  Design own = design;
  apply_settings(own, layer.overrides);
  at_place(fmt::format("{}: layer {}", layer.overrides.front().place, layer.name), [&] {
    validate(own);
    require_same_platform(design.machine, own.machine);
  });
  return own;
}

}  // namespace lpmac
