// One direction of the DMA: it cuts transfers into bursts and limits how many are outstanding.
#pragma once

#include <cstddef>
#include <tlm>
#include <vector>

#include "lpmac/design/machine.hpp"
#include "lpmac/sim/activity.hpp"

namespace lpmac {

// It runs in its caller's process, and ahead of the simulation by at most one set of outstanding
// requests, whose times it gives as the delays of its transactions.
class DmaChannel {
 public:
  DmaChannel(tlm::tlm_initiator_socket<>& socket, tlm::tlm_command command, const MemorySpec& spec,
             Activity& activity);

  // Between layers, so that a layer's timing does not depend on those before it.
  void restart() { oldest_ = 0; }

  // Returns once the last burst is requested; the unit is in the state `waiting` meanwhile. With
  // null `data`, the bursts carry nothing of use.
  void transfer(std::uint64_t address, std::byte* data, std::size_t bytes, State waiting);

  // The cycle by which all that was requested is done.
  [[nodiscard]] Cycle done() const { return done_; }

 private:
  // Returns the cycle in which the burst completes.
  Cycle send(std::uint64_t address, std::byte* data, std::size_t bytes, Cycle request);

  tlm::tlm_initiator_socket<>& socket_;
  Activity& activity_;
  tlm::tlm_generic_payload payload_;
  std::size_t burst_bytes_;
  std::vector<std::byte> blank_;
  std::vector<Cycle> completions_;  // of the latest bursts, as a ring
  std::size_t oldest_ = 0;
  Cycle done_ = 0;
};

}  // namespace lpmac
