// One design on one workload: the timing of its layers, their bits and their errors.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lpmac/gemm/metrics.hpp"
#include "lpmac/sim/simulate.hpp"
#include "lpmac/study/engine.hpp"
#include "lpmac/workload/workload.hpp"

namespace lpmac {

struct RunOptions {
  Engine engine = Engine::fast;
  bool metrics = true;
  bool timing_only = false;
  std::size_t sample = 0;  // about how many outputs of each layer to compute; 0 for all
  bool keep_d = false;     // whether run_workload returns D
  SimOptions sim = {};
};

// Of one product.
struct LayerResult {
  Matrix<double> d;
  Tally tally;
  std::optional<ErrorSums> errors;
  std::vector<std::string> notes;
  std::optional<Timing> timing = {};  // if the engine is a simulation
};

// One product of the layer's batch: its own tensors, or generated ones.
LayerTensors layer_tensors(const Layer& layer, const DataSpec& data, std::size_t item = 0);

LayerResult run_layer(const Design& design, const LayerTensors& tensors, const RunOptions& options);

// Of all the products and repeats of a layer. With a sample, `errors` is scaled up to all outputs
// and `tally` is that of the sample.
struct Accuracy {
  Tally tally;
  std::optional<ErrorSums> errors;
  std::uint64_t sampled_outputs = 0;  // 0 if all were computed

  void add(const Accuracy& other);
};

struct LayerReport {
  Tiling tiling;
  Timing timing;  // of all the repeats
  std::optional<Accuracy> accuracy = {};
  std::vector<Matrix<double>> d = {};
  std::vector<std::string> notes = {};
};

// The tiling and timing of each layer under its own overrides, from one simulation without values.
std::vector<LayerReport> time_workload(const Design& design, const Workload& work,
                                       const SimOptions& options = {});

// Adds the layer's accuracy to `report`. `design` already has the layer's overrides.
void compute_layer(const Design& design, const Layer& layer, const DataSpec& data,
                   const RunOptions& options, LayerReport& report);

// Both of the above, for every layer.
std::vector<LayerReport> run_workload(const Design& design, const Workload& work,
                                      const RunOptions& options);

}  // namespace lpmac
