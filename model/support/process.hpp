// Running the outside tools that some commands need.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace lpmac {

struct ProgramResult {
  int status = 0;
  std::string output;  // stdout and stderr together
};

// Runs command[0], found on PATH, in `folder`. If there is no such program, the ToolError says to
// install `package`.
ProgramResult run_program(const std::vector<std::string>& command, std::string_view package,
                          const std::filesystem::path& folder = ".");

}  // namespace lpmac
