// Help, and the messages for bad usage.
#include <gmock/gmock.h>

#include "support/program.hpp"

namespace lpmac::tb {
namespace {

TEST(Usage, MisspeltNamesGetTheNearestOne) {
  EXPECT_TRUE(refuses({"desings"}, {"desings", "'designs'"}));
  EXPECT_TRUE(refuses({"designs", "h100-e4m4"}, {"h100-e4m4", "'h100-e4m3'"}));
  EXPECT_TRUE(refuses({"designs", "h100-e4m3", "--set", "accumulator.fraction_bit=9"},
                      {"'accumulator.fraction_bits'"}));
  EXPECT_TRUE(refuses({"designs", "h100-e4m3", "--set", "lanes=9"}, {"'dot.lanes'"}));
  EXPECT_TRUE(refuses({"designs", "h100-e4m3", "--set", "dot.kind=fuse"}, {"dot.kind", "'fused'"}));
  EXPECT_TRUE(refuses({"run", "--desing", "h100-e4m3"}, {"'--design'"}));
}

}  // namespace
}  // namespace lpmac::tb
