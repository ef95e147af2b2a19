// Which instruction set the vector code runs on. All give the same bits.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lpmac {

// Those that this CPU has, best first, from: avx512, avx2, neon, portable.
std::vector<std::string> simd_targets();

// The one in use: the best, unless the environment variable LPMAC_SIMD names another.
std::string simd_target();

// For the whole process; call it while nothing is being computed.
void use_simd_target(std::string_view name);

// Points Highway's dispatch at simd_target(). Every dispatching function calls it first.
void prepare_simd();

}  // namespace lpmac
