// The design keys that affect timing and never bits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lpmac {

enum class Dataflow : std::uint8_t { ws, os, is, broadcast };

struct ArraySpec {
  std::size_t rows = 32;
  std::size_t cols = 32;
  Dataflow dataflow = Dataflow::ws;
};

struct MemorySpec {
  double dram_bytes_per_cycle = 64;
};

struct Machine {
  ArraySpec array;
  MemorySpec memory;
};

}  // namespace lpmac
