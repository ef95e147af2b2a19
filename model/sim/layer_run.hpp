// What the modules share while one layer runs.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>

#include "lpmac/sim/controller.hpp"
#include "lpmac/sim/schedule.hpp"
#include "lpmac/sim/timing.hpp"

namespace lpmac {

// Kernels and cores run on the stacks of SystemC threads.
inline constexpr std::size_t process_stack_bytes = 1 << 20;

// What a job costs. It depends on the job's size and its place along K alone.
struct JobCost {
  JobSchedule schedule;
  OperandReads reads;
  std::uint64_t read_bytes = 0;
};

struct LayerRun {
  const Schedule& schedule;
  std::uint64_t address;  // of the layer's image in DRAM
  bool with_values;
  Timing timing = {};
  Tally tally = {};
  std::map<std::array<std::size_t, 3>, JobCost> job_costs = {};
};

// The values of a block on its way through an array. Empty when only time is simulated.
struct BlockValues {
  Sums sums;
  std::shared_ptr<const Quantized> a;  // of the latest job; the epilogue may need their scales
  std::shared_ptr<const Quantized> b;
  Matrix<double> c;
};

}  // namespace lpmac
