// Threads, and the floating-point state that every computation runs under.
#pragma once

#include <atomic>
#include <cfenv>
#include <cstddef>
#include <exception>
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

struct Stopped : std::exception {};

// While it lives, setting `flag` stops this thread's work, and the tasks that the work started.
class StopScope {
 public:
  explicit StopScope(const std::atomic<bool>* flag);
  ~StopScope();
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;

 private:
  const std::atomic<bool>* outer_;
};

bool stop_requested();

// Throws Stopped if that flag is set. parallel_for calls it before each task.
void check_stop();

}  // namespace lpmac
