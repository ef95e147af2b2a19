// The write-back unit: it takes finished blocks through the epilogue and sends them to DRAM.
#pragma once

#include <deque>

#include "lpmac/sim/dma.hpp"
#include "lpmac/sim/layer_run.hpp"
#include "lpmac/sim/scratchpad.hpp"

namespace lpmac {

class Writeback : public sc_core::sc_module {
 public:
  Writeback(const sc_core::sc_module_name& name, const Machine& machine,
            const Environment& environment, tlm::tlm_initiator_socket<>& socket,
            Scratchpad& scratchpad);

  void begin_layer(LayerRun& run);
  // Called by an array. `accumulators` is posted once the block has left them.
  void push(const OutputBlock& block, BlockValues values, sc_core::sc_semaphore& accumulators);
  // Waits until all of D is in DRAM.
  void await_layer() const;
  void end_layer();

 private:
  struct Finished {
    OutputBlock block;
    BlockValues values;
    sc_core::sc_semaphore* accumulators;
  };

  [[noreturn]] void serve();
  std::vector<std::byte> run_epilogue(const Finished& finished);
  void drain(const OutputBlock& block, std::byte* bytes);

  Activity activity_;
  DmaChannel dma_;
  Scratchpad& scratchpad_;
  std::size_t outputs_per_cycle_;
  std::size_t staging_bytes_;  // what the epilogue gathers before the DMA takes it
  LayerRun* run_ = nullptr;
  std::deque<Finished> queue_;
  std::uint64_t outputs_left_ = 0;
  sc_core::sc_event pushed_;
  sc_core::sc_event layer_done_;
};

}  // namespace lpmac
