// A dense, row-major block of a matrix.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lpmac/support/large_allocator.hpp"
#include "lpmac/support/range.hpp"

namespace lpmac {

// A Matrix is indexed by the coordinates of the whole matrix, even when it holds only a tile.
template <class T>
class Matrix {
 public:
  Matrix() = default;
  Matrix(Range rows, Range cols, T fill = T{})
      : rows_(rows), cols_(cols), values_(rows.size() * cols.size(), fill) {}
  Matrix(std::size_t rows, std::size_t cols, T fill = T{})
      : Matrix(Range{0, rows}, Range{0, cols}, fill) {}

  // For a caller that writes every value.
  static Matrix unfilled(Range rows, Range cols) {
    Matrix matrix;
    matrix.rows_ = rows;
    matrix.cols_ = cols;
    matrix.values_.resize(rows.size() * cols.size());
    return matrix;
  }

  [[nodiscard]] Range rows() const { return rows_; }
  [[nodiscard]] Range cols() const { return cols_; }
  [[nodiscard]] bool empty() const { return values_.empty(); }

  T& operator()(std::size_t row, std::size_t col) { return values_[offset(row, col)]; }
  const T& operator()(std::size_t row, std::size_t col) const { return values_[offset(row, col)]; }

  [[nodiscard]] std::span<T> values() { return values_; }
  [[nodiscard]] std::span<const T> values() const { return values_; }

  [[nodiscard]] std::span<T> row(std::size_t row, Range cols) {
    return values().subspan(offset(row, cols.begin), cols.size());
  }
  [[nodiscard]] std::span<const T> row(std::size_t row, Range cols) const {
    return values().subspan(offset(row, cols.begin), cols.size());
  }

 private:
  [[nodiscard]] std::size_t offset(std::size_t row, std::size_t col) const {
    return (row - rows_.begin) * cols_.size() + (col - cols_.begin);
  }

  Range rows_;
  Range cols_;
  std::vector<T, LargeAllocator<T>> values_;
};

}  // namespace lpmac
