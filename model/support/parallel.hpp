// Threads, and the floating-point state that every computation runs under.
#pragma once

#include <cfenv>
#include <cstddef>
#include <functional>

namespace lpmac {

// While it lives, this thread rounds as asked and keeps subnormals, whatever the host had set.
class FloatEnvironment {
 public:
  explicit FloatEnvironment(int rounding = FE_TONEAREST);
  ~FloatEnvironment();
  FloatEnvironment(const FloatEnvironment&) = delete;
  FloatEnvironment& operator=(const FloatEnvironment&) = delete;

 private:
  std::fenv_t saved_{};
};

// Calls task(0) ... task(count - 1), each under a default FloatEnvironment. An exception from a
// task reaches the caller.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task);

// Runs `work` with its parallel_for calls limited to `threads` threads; 0 means every core.
void with_threads(int threads, const std::function<void()>& work);

// The limit in force for the calling thread.
int thread_limit();

}  // namespace lpmac
