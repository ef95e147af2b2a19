// SCALE-Sim's .cfg files, as settings on top of the preset `scalesim`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lpmac/design/keys.hpp"

namespace lpmac {

// Takes the array, the SRAM sizes and the bandwidth. `source` names the file in messages.
std::vector<Setting> scalesim_settings(std::string_view text, const std::string& source);

}  // namespace lpmac
