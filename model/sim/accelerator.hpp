// The whole accelerator as one SystemC module with a TLM-2.0 initiator socket to its memory.
//
//   Accelerator accelerator("accelerator", design.machine, period);
//   accelerator.socket.bind(memory.socket);
//   ...
//   const Schedule schedule(design, shape);     // then, in an SC_THREAD:
//   store_operands(schedule, operands, image);  // `image` is the memory's contents at `address`
//   const Timing timing = accelerator.run(schedule, address).timing;
//   const auto d = load_results(schedule, image);
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <memory>
#include <vector>

#include "lpmac/sim/pe_array.hpp"

namespace lpmac {

struct AcceleratorOptions {
  Core* core = nullptr;  // null for the model's own
  Recorder* recorder = nullptr;
  std::optional<std::uint64_t> stall_seed = {};
};

struct LayerOutcome {
  Timing timing;  // without the cycles of Unit::dram, which is outside
  Tally tally;
};

class Accelerator : public sc_core::sc_module {
 public:
  Accelerator(const sc_core::sc_module_name& name, const Machine& machine,
              const sc_core::sc_time& period, const AcceleratorOptions& options = {});

  // The sequencer. It runs in the calling SC_THREAD, and returns after the layer's last write.
  // Without values, the memory sees the same transactions but their data means nothing. Throws
  // InputError if the schedule's design has another memory system or number of arrays.
  LayerOutcome run(const Schedule& schedule, std::uint64_t address, bool with_values = true);

  // After sc_start() has thrown: throws what an array or its core threw, if that was the cause.
  void rethrow_failure() const;

  tlm_utils::simple_initiator_socket<Accelerator> socket;

 private:
  void await_buffer(std::size_t tile);
  void fetch(LayerRun& run, const Tile& tile);
  void close_accounts(LayerRun& run);

  Machine machine_;
  Environment environment_;
  Activity dma_activity_;
  DmaChannel dma_;
  Scratchpad scratchpad_;
  Writeback writeback_;
  std::vector<std::unique_ptr<PeArray>> arrays_;
  Cycle landing_ = 0;  // of all that has been fetched
};

}  // namespace lpmac
