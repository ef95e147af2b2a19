#include "lpmac/formats/simd.hpp"

#include <hwy/targets.h>

#include <cstdlib>

#include "lpmac/support/error.hpp"
#include "lpmac/support/text.hpp"

namespace lpmac {
namespace {

using TargetBits = std::int64_t;

const Names<TargetBits>& usable_targets() {
  static const Names<TargetBits> names = [] {
    const TargetBits supported = hwy::SupportedTargets();
    std::vector<std::pair<std::string, TargetBits>> rows = {
        {"avx512", HWY_AVX3}, {"avx2", HWY_AVX2}, {"neon", HWY_NEON}};
    std::erase_if(rows, [&](const auto& row) { return (row.second & supported) == 0; });
    rows.emplace_back("portable", HWY_EMU128 | HWY_SCALAR);
    return Names<TargetBits>("SIMD target for this CPU", rows);
  }();
  return names;
}

TargetBits enable_target(std::string_view name) {
  const TargetBits bits = usable_targets().parse(name);
  hwy::DisableTargets(~bits);
  return bits;
}

TargetBits& current_target() {
  static TargetBits bits = at_place("LPMAC_SIMD", [] {
    const char* chosen = std::getenv("LPMAC_SIMD");
    return enable_target(chosen != nullptr && *chosen != '\0' ? chosen : simd_targets().front());
  });
  return bits;
}

}  // namespace

std::vector<std::string> simd_targets() { return usable_targets().all(); }

std::string simd_target() { return usable_targets()[current_target()]; }

void use_simd_target(std::string_view name) {
  TargetBits& bits = current_target();
  bits = enable_target(name);
}

void prepare_simd() { current_target(); }

}  // namespace lpmac
