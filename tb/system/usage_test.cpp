// Help, and the messages for bad usage.
#include <gmock/gmock.h>

#include "support/environment.hpp"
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

// Each command has a second fault, which only its work would meet.
TEST(Usage, AnOutputThatCannotBeWrittenIsRefusedBeforeTheWork) {
  const Scratch scratch;
  for (const std::string& output : {scratch.path("absent/out"), scratch.path("")}) {
    for (Words command :
         std::vector<Words>{{"run", "--design", "h100-e4m3", "--trace", "absent.toml", "--out"},
                            {"run", "--design", "h100-e4m3", "--trace", "absent.toml", "--report"},
                            {"attention", "--design", "h100-bf16", "--shape", "1000000x1000000x64",
                             "--form", "max", "--out"},
                            {"cast", "--format", "bf16", "--in", "absent.npy", "--out"},
                            {"quantize", "--recipe", "nvfp4", "--in", "absent.npy", "--out"},
                            {"identify", "absent.safetensors", "--out"},
                            {"identify", "absent.safetensors", "--probe"},
                            {"cosim", "--design", "h100-e4m3", "--dut", "absent.sv", "--junit"}}) {
      command.push_back(output);
      EXPECT_TRUE(refuses(command, {"cannot write", output})) << command.front();
    }
  }
}

}  // namespace
}  // namespace lpmac::tb
