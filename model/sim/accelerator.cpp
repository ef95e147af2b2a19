#include "lpmac/sim/accelerator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lpmac/support/error.hpp"

namespace lpmac {
namespace {

void count_footprint(const Schedule& schedule, Timing& timing) {
  const GemmShape& shape = schedule.shape();
  const Layouts& layouts = schedule.layouts();
  timing.macs = shape.batch * shape.m * shape.n * shape.k;
  timing.a_bytes = shape.batch * layouts.a.bytes({{0, shape.m}, {0, shape.k}});
  timing.b_bytes = shape.batch * layouts.b.bytes({{0, shape.k}, {0, shape.n}});
  timing.c_bytes = shape.batch * layouts.c.bytes(shape.m * shape.n);
  timing.d_bytes = shape.batch * layouts.d.bytes(shape.m * shape.n);
}

void convert_to_rates(const Design& design, Timing& timing) {
  const ArraySpec& array = design.machine.array;
  const auto seconds = [&](Cycle cycles) {
    return static_cast<double>(cycles) / (array.clock_ghz * 1e9);
  };
  timing.peak_macs =
      static_cast<double>(timing.cycles) *
      static_cast<double>(array.count * array.rows * array.cols * design.numerics.dot.lanes);
  timing.seconds = seconds(timing.cycles);
  timing.compute_seconds = seconds(timing.compute_cycles);
  timing.bandwidth_seconds = seconds(timing.bandwidth_cycles);
}

}  // namespace

Accelerator::Accelerator(const sc_core::sc_module_name& name, const Machine& machine,
                         const sc_core::sc_time& period, const AcceleratorOptions& options)
    : sc_module(name),
      socket("socket"),
      machine_(machine),
      environment_{Clock(period), options.recorder, options.stall_seed},
      dma_activity_(environment_, "dma"),
      dma_(socket, tlm::TLM_READ_COMMAND, machine_.memory, dma_activity_),
      scratchpad_("scratchpad", machine_.memory, environment_.clock),
      writeback_("writeback", machine_, environment_, socket, scratchpad_) {
  const PeArray::Links links{machine_, environment_, options.core, scratchpad_, writeback_};
  for (std::size_t i = 0; i < machine_.array.count; ++i) {
    arrays_.push_back(std::make_unique<PeArray>(fmt::format("array{}", i).c_str(), i, links));
  }
}

LayerOutcome Accelerator::run(const Schedule& schedule, std::uint64_t address, bool with_values) {
  require_same_platform(machine_, schedule.design().machine);
  const GemmShape& shape = schedule.shape();
  if (with_values && (shape.d_on_chip || shape.inputs_on_chip != GemmShape{}.inputs_on_chip)) {
    throw InputError("a layer with matrices on chip is simulated without values only");
  }
  const Cycle start = environment_.clock.now();
  LayerRun run{schedule, address, with_values};
  dma_activity_.take();
  dma_.restart();
  scratchpad_.begin_layer(with_values ? schedule.grid().scratchpad_bytes : 0);
  writeback_.begin_layer(run);
  for (const auto& array : arrays_) array->begin_layer(run);

  for (std::size_t index = 0; index < schedule.grid().tiles(); ++index) {
    await_buffer(index);
    fetch(run, schedule.tile(index));
  }
  dma_activity_.wait_until(State::busy, landing_);
  dma_activity_.enter(State::idle);
  writeback_.await_layer();

  run.timing.cycles = environment_.clock.now() - start;
  close_accounts(run);
  return {run.timing, run.tally};
}

void Accelerator::rethrow_failure() const {
  if (environment_.failure) std::rethrow_exception(environment_.failure);
}

// The DMA counts as busy while earlier requests are in flight, and as stalled only after that.
void Accelerator::await_buffer(std::size_t tile) {
  const Clock& clock = environment_.clock;
  while (!scratchpad_.has_room(tile) && clock.now() < landing_) {
    dma_activity_.enter(State::busy);
    sc_core::wait(clock.until(landing_), scratchpad_.freed());
  }
  dma_activity_.wait_for(State::buffer, scratchpad_.freed(),
                         [&] { return scratchpad_.has_room(tile); });
}

void Accelerator::fetch(LayerRun& run, const Tile& tile) {
  for (const Input input : all_inputs) {
    if (!run.schedule.fetches(tile, input)) continue;
    for (std::size_t item = tile.items.begin; item < tile.items.end; ++item) {
      const Piece piece = run.schedule.piece(tile, input, item);
      const Cycle stored = scratchpad_.dma_write(piece.bytes);
      dma_.transfer(run.address + piece.dram_address, scratchpad_.to_fill(piece.scratchpad_address),
                    piece.bytes, State::busy);
      landing_ = std::max({landing_, stored, dma_.done()});
      run.timing.dram_read_bytes += piece.bytes;
    }
  }
  scratchpad_.announce(tile.index, tile.blocks, landing_);
}

void Accelerator::close_accounts(LayerRun& run) {
  Timing& timing = run.timing;
  timing[Unit::dma] = dma_activity_.take();
  writeback_.end_layer();
  for (const auto& array : arrays_) array->end_layer();
  const auto dram = static_cast<Cycle>(
      std::ceil(static_cast<double>(timing.dram_bytes()) / machine_.memory.dram_bytes_per_cycle));
  timing.bandwidth_cycles =
      std::max({dram, scratchpad_.end_layer(timing), timing[Unit::writeback][State::busy]});
  count_footprint(run.schedule, timing);
  convert_to_rates(run.schedule.design(), timing);
}

}  // namespace lpmac
