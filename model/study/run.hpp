// One design on one product.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lpmac/gemm/metrics.hpp"
#include "lpmac/study/engine.hpp"
#include "lpmac/workload/workload.hpp"

namespace lpmac {

struct RunOptions {
  Engine engine = Engine::fast;
  bool metrics = true;
};

struct LayerResult {
  Matrix<double> d;
  Tally tally;
  std::optional<ErrorSums> errors;
  std::vector<std::string> notes;
};

// The layer's own tensors, or generated ones.
LayerTensors layer_tensors(const Layer& layer, const DataSpec& data);

LayerResult run_layer(const Design& design, const LayerTensors& tensors, const RunOptions& options);

}  // namespace lpmac
