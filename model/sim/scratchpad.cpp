#include "lpmac/sim/scratchpad.hpp"

#include <algorithm>

#include "lpmac/sim/packing.hpp"

namespace lpmac {

// Words are interleaved over the banks and every transfer is a long run, so it uses them all.
Scratchpad::Scratchpad(const sc_core::sc_module_name& name, const MemorySpec& spec,
                       const Clock& clock)
    : sc_module(name),
      clock_(clock),
      ports_(spec.ports, Port(static_cast<double>(spec.banks * spec.bank_bytes))),
      buffers_(spec.buffers) {}

void Scratchpad::begin_layer(std::size_t bytes) {
  bytes_.assign(bytes == 0 ? 0 : bytes + packing_slack, std::byte{});
  announced_ = 0;
}

Cycle Scratchpad::end_layer(Timing& timing) {
  timing.sram_read_bytes = std::exchange(read_bytes_, 0);
  timing.sram_write_bytes = std::exchange(written_bytes_, 0);
  Cycle busiest = 0;
  for (Port& port : ports_) {
    const Cycle busy = port.take_busy();
    timing[Unit::scratchpad].add(busy_or_idle(busy, timing.cycles));
    busiest = std::max(busiest, busy);
  }
  return busiest;
}

std::byte* Scratchpad::to_fill(std::size_t address) {
  for (Buffer& buffer : buffers_) buffer.decoded.erase(address);
  return at(address);
}

std::shared_ptr<const Quantized> Scratchpad::decoded(std::size_t tile, const OperandLayout& layout,
                                                     const Piece& piece) {
  auto& operand = buffers_[tile % buffers_.size()].decoded[piece.scratchpad_address];
  if (!operand)
    operand = std::make_shared<Quantized>(layout.unpack(at(piece.scratchpad_address), piece.area));
  return operand;
}

Cycle Scratchpad::dma_write(std::uint64_t bytes) {
  written_bytes_ += bytes;
  return ports_.back().reserve(clock_.now(), bytes);
}

Cycle Scratchpad::array_read(std::uint64_t bytes) {
  read_bytes_ += bytes;
  return ports_.front().reserve(clock_.now(), bytes);
}

Cycle Scratchpad::array_write(std::uint64_t bytes) {
  written_bytes_ += bytes;
  return ports_.front().reserve(clock_.now(), bytes);
}

void Scratchpad::announce(std::size_t tile, std::size_t jobs, Cycle landing) {
  buffers_[tile % buffers_.size()] = {jobs, landing};
  announced_ = tile + 1;
  filling_.notify();
}

void Scratchpad::await(std::size_t tile, Activity& array) const {
  array.wait_for(State::dram, filling_, [&] { return announced_ > tile; });
  array.wait_until(State::dram, buffers_[tile % buffers_.size()].landing);
}

void Scratchpad::release(std::size_t tile) {
  Buffer& buffer = buffers_[tile % buffers_.size()];
  if (--buffer.jobs_left != 0) return;
  buffer.decoded.clear();
  freed_.notify();
}

}  // namespace lpmac
