// What the array's controller asks of the units around the array during a job.
#pragma once

#include <cstdint>

#include "lpmac/sim/core.hpp"

namespace lpmac {

// Elements read from the scratchpad.
struct OperandReads {
  std::uint64_t a = 0;
  std::uint64_t b = 0;
};

OperandReads operand_reads(const ArraySpec& array, std::size_t m, std::size_t n, std::size_t k);

// The outputs, and the steps of K, that one fold covers. A streamed axis has an extent of 1.
struct FoldShape {
  std::size_t m = 1;
  std::size_t n = 1;
  std::size_t steps = 1;
};

FoldShape fold_shape(const ArraySpec& array);

struct JobSchedule {
  JobCycles cycles;
  std::uint64_t promotion_busy = 0;  // cycles
  std::uint64_t scale_busy = 0;
};

JobSchedule schedule_job(const Design& design, const ReductionPlan& plan, const Job& job);

}  // namespace lpmac
