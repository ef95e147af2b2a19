// Half-open index ranges and the integer arithmetic of cutting them into blocks.
#pragma once

#include <algorithm>
#include <cstddef>

namespace lpmac {

constexpr std::size_t ceil_div(std::size_t x, std::size_t y) {
  return x / y + (x % y == 0 ? 0 : 1);
}

constexpr std::size_t round_up(std::size_t x, std::size_t y) { return ceil_div(x, y) * y; }

struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] constexpr std::size_t size() const { return end - begin; }

  // The index-th piece of `length` indices; the last piece may be shorter.
  [[nodiscard]] constexpr Range piece(std::size_t index, std::size_t length) const {
    const std::size_t first = begin + index * length;
    return {first, first + std::min(length, end - first)};
  }

  // The blocks of `length` indices, counted from index 0, that this range touches.
  [[nodiscard]] constexpr Range blocks(std::size_t length) const {
    return {begin / length, ceil_div(end, length)};
  }

  bool operator==(const Range&) const = default;
};

}  // namespace lpmac
