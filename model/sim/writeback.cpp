#include "lpmac/sim/writeback.hpp"

#include <algorithm>

namespace lpmac {

Writeback::Writeback(const sc_core::sc_module_name& name, const Machine& machine,
                     const Environment& environment, tlm::tlm_initiator_socket<>& socket,
                     Scratchpad& scratchpad)
    : sc_module(name),
      activity_(environment, basename()),
      dma_(socket, tlm::TLM_WRITE_COMMAND, machine.memory, activity_),
      scratchpad_(scratchpad),
      outputs_per_cycle_(machine.array.epilogue_rate * machine.array.count),
      staging_bytes_(machine.memory.burst_bytes *
                     ceil_div(machine.memory.outstanding_requests, 4)) {
  using SC_CURRENT_USER_MODULE = Writeback;
  SC_THREAD(serve);
  set_stack_size(process_stack_bytes);
}

void Writeback::begin_layer(LayerRun& run) {
  const GemmShape& shape = run.schedule.shape();
  run_ = &run;
  outputs_left_ = shape.batch * shape.m * shape.n;
  activity_.take();
  dma_.restart();
}

void Writeback::push(const OutputBlock& block, BlockValues values,
                     sc_core::sc_semaphore& accumulators) {
  queue_.push_back({block, std::move(values), &accumulators});
  pushed_.notify();
}

void Writeback::await_layer() const { sc_core::wait(layer_done_); }

void Writeback::end_layer() { run_->timing[Unit::writeback] = activity_.take(); }

void Writeback::serve() {
  while (true) {
    activity_.wait_for(State::idle, pushed_, [&] { return !queue_.empty(); });
    const Finished finished = std::move(queue_.front());
    queue_.pop_front();
    std::vector<std::byte> bytes = run_epilogue(finished);
    drain(finished.block, bytes.empty() ? nullptr : bytes.data());
    finished.accumulators->post();
    outputs_left_ -= finished.block.outputs.size();
    if (outputs_left_ != 0) continue;
    activity_.wait_until(State::dram, dma_.done());
    layer_done_.notify();
  }
}

std::vector<std::byte> Writeback::run_epilogue(const Finished& finished) {
  if (!run_->with_values) return {};
  const Area& outputs = finished.block.outputs;
  const BlockValues& values = finished.values;
  auto d = Matrix<double>::unfilled(outputs.rows, outputs.cols);
  run_->schedule.path().finish(*values.a, *values.b, values.c, values.sums, d, run_->tally.counts);
  const Packing& packing = run_->schedule.layouts().d;
  std::vector<std::byte> bytes(packing.bytes(outputs.size()));
  packing.pack(d, outputs, bytes.data());
  return bytes;
}

void Writeback::drain(const OutputBlock& block, std::byte* bytes) {
  const Packing& packing = run_->schedule.layouts().d;
  const Range all{0, packing.bytes(block.outputs.size())};
  Cycle spent = 0;
  for (std::size_t i = 0; i < ceil_div(all.size(), staging_bytes_); ++i) {
    const Range part = all.piece(i, staging_bytes_);
    const std::size_t outputs =
        std::min(ceil_div(part.end * 8, packing.bits), block.outputs.size());
    const Cycle needed = ceil_div(outputs, outputs_per_cycle_);
    activity_.spend({{State::busy, needed - std::exchange(spent, needed)}});
    if (run_->schedule.shape().d_on_chip) {
      activity_.wait_until(State::scratchpad, scratchpad_.dma_write(part.size()));
      continue;
    }
    dma_.transfer(run_->address + block.dram_address + part.begin,
                  bytes != nullptr ? bytes + part.begin : nullptr, part.size(), State::dram);
    run_->timing.dram_write_bytes += part.size();
  }
}

}  // namespace lpmac
