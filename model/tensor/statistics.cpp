#include "lpmac/tensor/statistics.hpp"

#include <algorithm>
#include <mutex>

#include "lpmac/formats/round.hpp"
#include "lpmac/support/parallel.hpp"

namespace lpmac {
namespace {

Statistics piece_statistics(std::span<const double> values, const Format& format) {
  const Rounder round{format, Rounding::rne, Overflow::saturate};
  const double min_normal = power_of_two(format.min_exponent());
  const double largest = format.largest();
  constexpr int lowest = fp64.unit_exponent();
  std::vector<std::uint64_t> counts(fp64.max_exponent() - lowest + 1);
  Statistics piece;
  EventCounts events;
  for (const double value : values) {
    const double magnitude = std::abs(value);
    if (magnitude == 0 || !std::isfinite(value)) {
      ++(magnitude == 0 ? piece.zero : piece.non_finite);
      continue;
    }
    piece.max_magnitude = std::max(piece.max_magnitude, magnitude);
    piece.min_magnitude = std::min(piece.min_magnitude, magnitude);
    ++counts[std::ilogb(magnitude) - lowest];
    if (magnitude >= min_normal && magnitude <= largest) continue;
    const double rounded = round(magnitude, events);
    piece.subnormal += rounded != 0 && rounded < min_normal ? 1 : 0;
  }
  piece.elements = values.size();
  piece.underflow = events.underflowed;
  piece.overflow = events.saturated;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] != 0) piece.exponents[static_cast<int>(i) + lowest] = counts[i];
  }
  return piece;
}

}  // namespace

Statistics& Statistics::operator+=(const Statistics& other) {
  elements += other.elements;
  zero += other.zero;
  non_finite += other.non_finite;
  underflow += other.underflow;
  subnormal += other.subnormal;
  overflow += other.overflow;
  max_magnitude = std::max(max_magnitude, other.max_magnitude);
  min_magnitude = std::min(min_magnitude, other.min_magnitude);
  for (const auto& bin : other.exponents) exponents[bin.first] += bin.second;
  return *this;
}

Statistics statistics_of(const Tensor& tensor, const Format& format) {
  Statistics total;
  if (tensor.size() == 0) return total;
  constexpr std::size_t piece_size = 1 << 16;
  const Range rows{0, tensor.rows()};
  const Range cols{0, tensor.cols()};
  const std::size_t band = ceil_div(piece_size, cols.size());
  const std::size_t across = ceil_div(cols.size(), piece_size);
  std::mutex mutex;
  parallel_for(ceil_div(rows.size(), band) * across, [&](std::size_t index) {
    const Matrix<double> values = tensor.read<double>(rows.piece(index / across, band),
                                                      cols.piece(index % across, piece_size));
    const Statistics piece = piece_statistics(values.values(), format);
    const std::scoped_lock lock(mutex);
    total += piece;
  });
  return total;
}

std::optional<LossScales> loss_scales(const Statistics& statistics, const Format& format) {
  if (statistics.exponents.empty()) return std::nullopt;
  int high = format.max_exponent() - 1 - std::ilogb(statistics.max_magnitude);
  if (std::ldexp(statistics.max_magnitude, high) > format.largest() / 2) --high;
  return LossScales{format.min_exponent() - std::ilogb(statistics.min_magnitude), high};
}

}  // namespace lpmac
