// Seeded operands that are the same on every machine.
#pragma once

#include <cstdint>
#include <span>

#include "lpmac/support/text.hpp"
#include "lpmac/tensor/tensor.hpp"

namespace lpmac {

// A is M×K and B is K×N.
enum class Side : std::uint8_t { a, b };

enum class Distribution : std::uint8_t {
  normal,     // standard normal
  uniform,    // on [0, 1)
  outliers,   // normal, but one of every 128 channels (columns) of A is 50 times as large
  gradients,  // B is normal; A has random signs and magnitudes log-uniform on [1e-9, 1e-3]
};

const Names<Distribution>& distribution_names();

struct DataSpec {
  Distribution distribution = Distribution::normal;
  std::uint64_t seed = 0;

  bool operator==(const DataSpec&) const = default;
};

// The chosen rows of A, or columns of B. Each is the same whichever others are chosen.
Tensor generate(const DataSpec& data, Side side, std::span<const std::size_t> lines, std::size_t k);

// The first `lines` of them.
Tensor generate(const DataSpec& data, Side side, std::size_t lines, std::size_t k);

}  // namespace lpmac
