// DRAM as a TLM-2.0 target: one channel of fixed bandwidth, shared by reads and writes.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <cstddef>
#include <span>

#include "lpmac/design/machine.hpp"
#include "lpmac/sim/activity.hpp"

namespace lpmac {

// Loosely timed: b_transport never waits, and adds queueing, transfer and latency to the delay.
// Writes are posted, so only reads see the latency.
class Dram : public sc_core::sc_module {
 public:
  // With no `contents`, transactions take their time and move nothing.
  Dram(const sc_core::sc_module_name& name, const MemorySpec& spec, const sc_core::sc_time& period,
       std::span<std::byte> contents);

  void set_contents(std::span<std::byte> contents) { contents_ = contents; }
  Cycle take_busy_cycles() { return channel_.take_busy(); }

  tlm_utils::simple_target_socket<Dram> socket;

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  [[nodiscard]] tlm::tlm_response_status access(const tlm::tlm_generic_payload& payload) const;

  Clock clock_;
  Port channel_;
  Cycle latency_;
  std::span<std::byte> contents_;
};

}  // namespace lpmac
