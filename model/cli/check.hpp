// The design that a command replays a vector file on.
#pragma once

#include "lpmac/cli/command.hpp"
#include "lpmac/workload/vectors.hpp"

namespace lpmac::cli {

// The file's own design, unless the user names another. The file is the first positional argument.
Design checked_design(const Arguments& arguments, const Vectors& vectors);

}  // namespace lpmac::cli
