// SCALE-Sim's topology tables, of GEMMs or of convolutions.
#pragma once

#include <string>
#include <string_view>

#include "lpmac/workload/workload.hpp"

namespace lpmac {

// `source` names the file in messages. Throws InputError, with its line, for an unusable row.
Workload parse_scalesim_table(std::string_view text, const std::string& source);

}  // namespace lpmac
