// The entry point of every test program. SystemC's library has a main() of its own, which would
// run no test and exit with 0.
#include <gtest/gtest.h>

#include "lpmac/sim/simulate.hpp"

int main(int argc, char** argv) {
  if (const auto status = lpmac::serve_if_worker(argc, argv)) return *status;
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  return testing::UnitTest::GetInstance()->test_to_run_count() == 0 ? 1 : status;
}
