// Verilator's line and toggle coverage, from the file that a simulation writes.
#pragma once

#include <cstdint>
#include <filesystem>

namespace lpmac {

struct PointCount {
  std::uint64_t hit = 0;
  std::uint64_t points = 0;
};

// A point of the source counts once, and is hit if it was hit in any instance.
struct PointCoverage {
  PointCount line;  // blocks and branches
  PointCount toggle;
};

PointCoverage read_point_coverage(const std::filesystem::path& path);

}  // namespace lpmac
