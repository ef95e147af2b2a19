// The fast engine against the reference.
#include "support/random_case.hpp"

namespace lpmac::tb {
namespace {

TEST(Engines, AgreeOnRandomDesigns) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const Design design = random_design(random);
    const Operands in = random_operands(random, design.numerics, 3, 5, between(random, 1, 200));
    ASSERT_TRUE(same_matrix(multiply(Kernel::reference, design.numerics, in.a, in.b, in.c).d,
                            multiply(Kernel::fast, design.numerics, in.a, in.b, in.c).d))
        << describe(design);
  }
}

}  // namespace
}  // namespace lpmac::tb
