#include "lpmac/sim/dma.hpp"

#include <algorithm>

#include "lpmac/support/error.hpp"

namespace lpmac {

DmaChannel::DmaChannel(tlm::tlm_initiator_socket<>& socket, tlm::tlm_command command,
                       const MemorySpec& spec, Activity& activity)
    : socket_(socket),
      activity_(activity),
      burst_bytes_(spec.burst_bytes),
      completions_(spec.outstanding_requests) {
  payload_.set_command(command);
}

void DmaChannel::transfer(std::uint64_t address, std::byte* data, std::size_t bytes,
                          State waiting) {
  if (data == nullptr) blank_.resize(std::max(blank_.size(), std::min(bytes, burst_bytes_)));
  activity_.stall_at_random(waiting);
  Cycle request = 0;
  for (std::size_t offset = 0; offset < bytes; offset += burst_bytes_) {
    request = std::max(request, completions_[oldest_]);
    if (oldest_ == 0) activity_.wait_until(waiting, request);
    completions_[oldest_] = send(address + offset, data != nullptr ? data + offset : blank_.data(),
                                 std::min(burst_bytes_, bytes - offset), request);
    done_ = std::max(done_, completions_[oldest_]);
    if (++oldest_ == completions_.size()) oldest_ = 0;
  }
  activity_.wait_until(waiting, request);
}

Cycle DmaChannel::send(std::uint64_t address, std::byte* data, std::size_t bytes, Cycle request) {
  const Clock& clock = activity_.clock();
  payload_.set_address(address);
  payload_.set_data_ptr(reinterpret_cast<unsigned char*>(data));
  payload_.set_data_length(static_cast<unsigned>(bytes));
  payload_.set_streaming_width(static_cast<unsigned>(bytes));
  payload_.set_dmi_allowed(false);
  payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  sc_core::sc_time delay = clock.until(std::max(request, clock.now()));
  socket_->b_transport(payload_, delay);
  if (!payload_.is_response_ok()) {
    throw ToolError("the DMA's burst at {:#x} got {}", address, payload_.get_response_string());
  }
  return clock.cycle(sc_core::sc_time_stamp() + delay);
}

}  // namespace lpmac
