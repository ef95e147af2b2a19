// What bash offers on Tab, from the commands' own option tables.
#pragma once

#include <string>
#include <vector>

#include "lpmac/cli/command.hpp"

namespace lpmac::cli {

// `words` follow the program's name, and the last is the one being typed. Returns the names that
// can stand there; where there are none, the shell offers files.
std::vector<std::string> completions(const std::vector<Command>& commands,
                                     const std::vector<std::string>& words);

}  // namespace lpmac::cli
