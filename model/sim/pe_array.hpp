// One array as a SystemC process: it takes its share of each tile's blocks through the core.
#pragma once

#include "lpmac/sim/layer_run.hpp"
#include "lpmac/sim/scratchpad.hpp"
#include "lpmac/sim/writeback.hpp"

namespace lpmac {

class PeArray : public sc_core::sc_module {
 public:
  // What all arrays are connected to.
  struct Links {
    const Machine& machine;
    Environment& environment;
    Core* core;  // null for the model's own
    Scratchpad& scratchpad;
    Writeback& writeback;
  };

  PeArray(const sc_core::sc_module_name& name, std::size_t index, const Links& links);

  void begin_layer(LayerRun& run);
  void end_layer();

 private:
  [[noreturn]] void serve();
  void run_layer();
  void run_job(const Tile& tile, std::size_t index);
  const JobCost& cost_of(const Job& job);
  void load_operands(const Tile& tile, const OutputBlock& block);
  JobCycles compute(const Job& job, const JobCost& cost);
  void spill(const OutputBlock& block);
  void restore(const OutputBlock& block);

  std::size_t index_;
  Links links_;
  Activity activity_;
  sc_core::sc_semaphore accumulators_;  // the buffers that are free
  sc_core::sc_event started_;
  LayerRun* run_ = nullptr;
  BlockValues values_;
  Cycle compute_cycles_ = 0;
  Cycle promotion_busy_ = 0;
  Cycle scale_busy_ = 0;
};

}  // namespace lpmac
