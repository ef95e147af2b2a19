// Running the real program, as a user would.
#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace lpmac::tb {

using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

std::string program_path();

// Any program on the PATH; `command` begins with its name.
Outcome run_process(const Words& command);

Outcome run_lpmac(Words arguments);

// With --json added. Throws unless the program exits with 0.
nlohmann::json run_json(Words arguments);

// Whether the program exits with 2, prints nothing, and says one line that has all of `phrases`.
testing::AssertionResult refuses(const Words& arguments, const Words& phrases);

}  // namespace lpmac::tb
