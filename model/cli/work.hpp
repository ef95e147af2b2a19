// The WORK of a command line: tensors, a size with generated data, or a trace.
#pragma once

#include "lpmac/cli/command.hpp"
#include "lpmac/workload/workload.hpp"

namespace lpmac::cli {

Options work_options();
Workload work_from(const Arguments& arguments);

}  // namespace lpmac::cli
