#include "lpmac/tensor/generate.hpp"

#include <cmath>
#include <numeric>

#include "lpmac/support/memory.hpp"
#include "lpmac/support/parallel.hpp"
#include "lpmac/support/portable_math.hpp"
#include "lpmac/support/random.hpp"

namespace lpmac {
namespace {

constexpr std::size_t outlier_period = 128;
constexpr float outlier_factor = 50;
constexpr double smallest_gradient = 1e-9;
constexpr double largest_gradient = 1e-3;

void fill_uniform(std::span<float> line, std::uint64_t key) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    line[i] = static_cast<float>(mix(key, i) >> 40) * 0x1p-24F;
  }
}

// Marsaglia's polar method. The standard library's distributions differ between libraries.
void fill_normal(std::span<float> line, std::uint64_t key) {
  for (std::size_t filled = 0, draw = 0; filled < line.size(); ++draw) {
    const std::uint64_t bits = mix(key, draw);
    const double x = (static_cast<std::int32_t>(bits) + 0.5) * 0x1p-31;
    const double y = (static_cast<std::int32_t>(bits >> 32) + 0.5) * 0x1p-31;
    const double radius = x * x + y * y;
    if (radius >= 1) continue;
    const double factor = std::sqrt(-2 * portable::log(radius) / radius);
    line[filled++] = static_cast<float>(x * factor);
    if (filled < line.size()) line[filled++] = static_cast<float>(y * factor);
  }
}

void fill_gradients(std::span<float> line, std::uint64_t key) {
  const double span = portable::log(largest_gradient / smallest_gradient);
  for (std::size_t i = 0; i < line.size(); ++i) {
    const std::uint64_t bits = mix(key, i);
    const double size =
        smallest_gradient * portable::exp(span * static_cast<double>(bits >> 40) * 0x1p-24);
    line[i] = static_cast<float>(bits % 2 == 0 ? size : -size);
  }
}

void amplify_channels(std::span<float> line, std::uint64_t seed) {
  const Range channels{0, line.size()};
  for (std::size_t i = 0; i < ceil_div(line.size(), outlier_period); ++i) {
    const Range period = channels.piece(i, outlier_period);
    line[period.begin + mix(~seed, i) % period.size()] *= outlier_factor;
  }
}

void require_memory_for_lines(std::size_t lines, std::size_t k) {
  require_memory(static_cast<double>(lines) * static_cast<double>(sizeof(float) * k + sizeof lines),
                 "generating the operand", "use a smaller size");
}

}  // namespace

const Names<Distribution>& distribution_names() {
  static const Names<Distribution> names("data distribution",
                                         {{"normal", Distribution::normal},
                                          {"uniform", Distribution::uniform},
                                          {"outliers", Distribution::outliers},
                                          {"gradients", Distribution::gradients}});
  return names;
}

Tensor generate(const DataSpec& data, Side side, std::span<const std::size_t> lines,
                std::size_t k) {
  require_memory_for_lines(lines.size(), k);
  Matrix<float> values(lines.size(), k);
  const std::uint64_t key = mix(mix(0, data.seed), static_cast<std::uint64_t>(side));
  auto* fill = data.distribution == Distribution::uniform ? fill_uniform : fill_normal;
  if (data.distribution == Distribution::gradients && side == Side::a) fill = fill_gradients;
  parallel_for(lines.size(), [&](std::size_t i) {
    const std::span<float> line = values.row(i, values.cols());
    fill(line, mix(key, lines[i]));
    if (data.distribution == Distribution::outliers && side == Side::a) {
      amplify_channels(line, data.seed);
    }
  });
  const Tensor tensor(std::move(values));
  return side == Side::a ? tensor : tensor.transposed();
}

Tensor generate(const DataSpec& data, Side side, std::size_t lines, std::size_t k) {
  require_memory_for_lines(lines, k);
  std::vector<std::size_t> all(lines);
  std::iota(all.begin(), all.end(), 0);
  return generate(data, side, all, k);
}

}  // namespace lpmac
