#include "lpmac/support/parallel.hpp"

#include <gtest/gtest.h>

#include <stdexcept>
#include <thread>

namespace lpmac {
namespace {

TEST(Parallel, AStopReachesNestedTasksAndEndsWithItsScope) {
  std::atomic<bool> stop = false;
  std::atomic<int> done = 0;
  const auto work = [&] {
    parallel_for(8, [&](std::size_t) {
      parallel_for(1000, [&](std::size_t) {
        if (++done == 10) stop = true;
      });
    });
  };
  {
    const StopScope scope(&stop);
    EXPECT_THROW(work(), Stopped);
  }
  EXPECT_LT(done, 8000);
  done = 0;
  work();
  EXPECT_EQ(done, 8000);
}

// A sweep stores what an inner loop computed, so that loop must never return half done.
TEST(Parallel, AnOuterExceptionDoesNotCutAnInnerLoopShort) {
  std::atomic<bool> cut_short = false;
  const auto task = [&](std::size_t index) {
    const auto pause = [] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); };
    if (index == 1) throw std::runtime_error("outer");
    std::atomic<int> done = 0;
    parallel_for(50, [&](std::size_t) { pause(), ++done; });
    cut_short = done != 50;
  };
  EXPECT_THROW(parallel_for(2, task), std::runtime_error);
  EXPECT_FALSE(cut_short);
}

}  // namespace
}  // namespace lpmac
