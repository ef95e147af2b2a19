// Where a command gets its tensors and leaves its results. The program uses files and the standard
// streams; Python runs the same commands with a host of its own.
#pragma once

#include <functional>
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "lpmac/tensor/tensor.hpp"

namespace lpmac::cli {

// As the value of --out, this sends the values to Host::keep.
inline constexpr std::string_view memory_out = "<array>";

struct Host {
  std::ostream* out = &std::cout;
  std::ostream* log = &std::cerr;                // progress and notes
  std::function<void(const std::string&)> warn;  // none: to the log
  std::map<std::string, Tensor> tensors;         // by the text that stands for each in an option
  std::function<void(const Shape&, std::span<const double>)> keep;
};

// The calling thread's.
inline Host& host() {
  thread_local Host own;
  return own;
}

}  // namespace lpmac::cli
