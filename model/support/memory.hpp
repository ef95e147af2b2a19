// Refusing a job that cannot fit in memory, before it starts.
#pragma once

#include <string_view>

namespace lpmac {

// The least of the machine's memory, the limit of this process's control group, and what
// `ulimit -v` and `ulimit -d` leave it, in bytes.
double usable_memory();

// Throws InputError: "<job> needs about 9 GB of memory, and the limit here is 4 GB; <way_out>".
// `bytes` is a double so that no caller's product of sizes can overflow.
void require_memory(double bytes, std::string_view job, std::string_view way_out);

}  // namespace lpmac
