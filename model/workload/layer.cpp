#include "lpmac/support/error.hpp"
#include "lpmac/workload/workload.hpp"

namespace lpmac {

Layer gemm_layer(std::string_view size) {
  const std::vector<std::string> parts = split(lower(size), 'x');
  if (parts.size() != 3) throw InputError("'{}' is not MxNxK, such as 512x512x4096", size);
  const auto part = [&](std::size_t i) {
    return static_cast<std::size_t>(parse_integer(parts[i], 1, 1 << 20));
  };
  return {"gemm", part(0), part(1), part(2)};
}

Layer tensor_layer(std::string name, GivenOperand a, GivenOperand b, const std::optional<Tensor>& c,
                   bool transpose_b) {
  if (transpose_b) b = b.transposed();
  if (a.values.cols() != b.values.rows()) {
    throw InputError("A is {} and B is {}, but A's columns must equal B's rows",
                     shape_text(a.values.shape()), shape_text(b.values.shape()));
  }
  Layer layer{std::move(name), a.values.rows(), b.values.cols(), a.values.cols()};
  layer.tensors.push_back({std::move(a), std::move(b)});
  if (c) layer.tensors.back().c = at_place("C", [&] { return c->broadcast(layer.m, layer.n); });
  return layer;
}

}  // namespace lpmac
