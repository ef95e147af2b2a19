// The scratchpad: its bytes, its ports, and the hand-over of tiles from the DMA to the arrays.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "lpmac/design/machine.hpp"
#include "lpmac/sim/activity.hpp"
#include "lpmac/sim/schedule.hpp"

namespace lpmac {

class Scratchpad : public sc_core::sc_module {
 public:
  Scratchpad(const sc_core::sc_module_name& name, const MemorySpec& spec, const Clock& clock);

  // `bytes` is what the layer's values need: none when only time is simulated.
  void begin_layer(std::size_t bytes);
  // Adds the layer's traffic and the ports' cycles. Returns the busy cycles of the busiest port.
  Cycle end_layer(Timing& timing);

  // Null when there are no values.
  std::byte* at(std::size_t address) { return bytes_.empty() ? nullptr : &bytes_[address]; }

  // The same, for the DMA to fill with a piece.
  std::byte* to_fill(std::size_t address);

  // A piece of A or B. The jobs of a tile share one decoding, until its bytes are filled again.
  std::shared_ptr<const Quantized> decoded(std::size_t tile, const OperandLayout& layout,
                                           const Piece& piece);

  // Each takes its turn on a port, and returns the cycle by which the bytes have passed.
  Cycle dma_write(std::uint64_t bytes);
  Cycle array_read(std::uint64_t bytes);
  Cycle array_write(std::uint64_t bytes);

  // For the sequencer: whether the tile's buffer is free, and then that it is being filled.
  [[nodiscard]] bool has_room(std::size_t tile) const {
    return buffers_[tile % buffers_.size()].jobs_left == 0;
  }
  [[nodiscard]] const sc_core::sc_event& freed() const { return freed_; }
  void announce(std::size_t tile, std::size_t jobs, Cycle landing);

  // For the arrays: before and after each job.
  void await(std::size_t tile, Activity& array) const;
  void release(std::size_t tile);

 private:
  struct Buffer {
    std::size_t jobs_left = 0;
    Cycle landing = 0;
    std::map<std::size_t, std::shared_ptr<const Quantized>> decoded = {};  // by address
  };

  Clock clock_;
  std::vector<std::byte> bytes_;
  std::vector<Port> ports_;  // the first is the arrays' and the last the DMA's
  std::vector<Buffer> buffers_;
  std::size_t announced_ = 0;
  std::uint64_t read_bytes_ = 0;
  std::uint64_t written_bytes_ = 0;
  sc_core::sc_event filling_;
  sc_core::sc_event freed_;
};

}  // namespace lpmac
