#include "lpmac/tensor/tensor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "lpmac/formats/code.hpp"
#include "lpmac/support/error.hpp"
#include "lpmac/support/memory.hpp"
#include "lpmac/support/parallel.hpp"

namespace lpmac {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t max_elements = std::size_t{1} << 48;
constexpr std::size_t max_empty_extent = std::size_t{1} << 24;
constexpr std::size_t max_axes = 64;  // NumPy's own limit
constexpr int widest_table = 8;

template <class T>
SharedBytes own(Matrix<T>&& values) {
  auto owner = std::make_shared<const Matrix<T>>(std::move(values));
  const std::span<const T> span = owner->values();
  return {{reinterpret_cast<const char*>(span.data()), span.size_bytes()}, owner};
}

template <class T>
Tensor matrix_tensor(Matrix<T>&& values, const Format& format) {
  Shape shape = {values.rows().size(), values.cols().size()};
  return {own(std::move(values)), {format, format.bits}, std::move(shape)};
}

// 64-bit integers are held as a narrower format, so each value must be shown to fit.
double wide_integer(const Format& format, std::uint64_t bits) {
  const auto value = static_cast<std::int64_t>(bits);
  const double result = decode(format, Code{bits});
  if (static_cast<std::int64_t>(result) != value) {
    throw InputError("the integer {} has more than {} bits", value, max_integer_bits);
  }
  return result;
}

const std::vector<float>& half_values() {
  static const std::vector<float> values = [] {
    std::vector<float> all;
    for (std::uint64_t bits = 0; bits <= UINT16_MAX; ++bits) {
      all.push_back(static_cast<float>(decode(ieee_format(5, 10), Code{bits})));
    }
    return all;
  }();
  return values;
}

constexpr std::size_t read_tile = 64;
using RowOffsets = std::array<std::size_t, read_tile>;

template <class T, class Load>
void copy_along(Load load, const RowOffsets& offsets, Range rows, Range cols, Matrix<T>& to) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::span<T> line = to.row(rows.begin + i, cols);
    const std::size_t first = offsets[i] + cols.begin;
    if constexpr (noexcept(load(first))) {
#pragma omp simd
      for (std::size_t j = 0; j < line.size(); ++j) line[j] = static_cast<T>(load(first + j));
    } else {  // an exception inside a simd loop would end the program
      for (std::size_t j = 0; j < line.size(); ++j) line[j] = static_cast<T>(load(first + j));
    }
  }
}

// Through a small tile: the lines of a transposed view compete for the same few cache sets.
template <class T, class Load>
void copy_across(Load load, const RowOffsets& offsets, std::size_t stride, Range rows, Range cols,
                 Matrix<T>& to) {
  std::array<std::array<T, read_tile>, read_tile> tile;
  for (std::size_t j = 0; j < cols.size(); ++j) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      tile[i][j] = static_cast<T>(load(offsets[i] + (cols.begin + j) * stride));
    }
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::copy_n(tile[i].begin(), cols.size(), &to(rows.begin + i, cols.begin));
  }
}

}  // namespace

std::string shape_text(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::to_string(fmt::join(shape, "x"));
}

Tensor::Tensor(SharedBytes data, Storage storage, Shape shape)
    : data_(std::move(data)), storage_(storage), shape_(std::move(shape)), strides_(shape_.size()) {
  if (shape_.size() > max_axes)
    throw InputError("its shape is past the limit of {} axes", max_axes);
  std::size_t count = 1;
  for (std::size_t axis = shape_.size(); axis-- > 0;) {
    strides_[axis] = count;
    if (shape_[axis] > max_elements / count) {
      throw InputError("the shape {} is past the limit of 2^48 elements", shape_text(shape_));
    }
    count *= std::max<std::size_t>(shape_[axis], 1);
  }
  // Nothing in the file bounds an empty tensor's other axes, and callers loop over them.
  if (size() == 0 && count > max_empty_extent) {
    throw InputError("the empty shape {} is past the limit of 2^24 for its other axes",
                     shape_text(shape_));
  }
  const std::size_t needed = ceil_div(size() * storage_.bits, 8);
  if (data_.bytes.size() != needed) {
    throw InputError("{}: the shape {} needs {} bytes of data, and there are {}",
                     data_.bytes.size() < needed ? "truncated" : "too long", shape_text(shape_),
                     needed, data_.bytes.size());
  }
  tabulate();
}

Tensor::Tensor(SharedBytes data, Storage storage, Shape shape, Shape strides)
    : data_(std::move(data)),
      storage_(storage),
      shape_(std::move(shape)),
      strides_(std::move(strides)) {
  std::size_t last = 0;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    last += (shape_[axis] - 1) * strides_.at(axis);
  }
  if (size() != 0 && data_.bytes.size() < (last + 1) * storage_.bits / 8) {
    throw InputError("the strides of the shape {} reach past its data", shape_text(shape_));
  }
  tabulate();
}

void Tensor::tabulate() {
  if (storage_.bits > widest_table) return;
  auto table = std::make_shared<std::vector<double>>();
  for (std::uint64_t bits = 0; bits >> storage_.bits == 0; ++bits) {
    table->push_back(decode(format(), Code{bits}));
  }
  table_ = std::move(table);
}

Tensor::Tensor(Matrix<float> values) : Tensor(matrix_tensor(std::move(values), fp32)) {}
Tensor::Tensor(Matrix<double> values) : Tensor(matrix_tensor(std::move(values), fp64)) {}

std::size_t Tensor::rows() const {
  if (shape_.empty()) return 1;
  return std::accumulate(shape_.begin(), shape_.end() - 1, std::size_t{1}, std::multiplies<>());
}

Tensor Tensor::transposed() const {
  Tensor result = *this;
  std::reverse(result.shape_.begin(), result.shape_.end());
  std::reverse(result.strides_.begin(), result.strides_.end());
  return result;
}

Tensor Tensor::broadcast(std::size_t rows, std::size_t cols) const {
  Tensor result = *this;
  result.shape_ = {rows, cols};
  result.strides_ = {0, 0};
  for (std::size_t back = 1; back <= shape_.size(); ++back) {
    const std::size_t axis = shape_.size() - back;
    if (shape_[axis] == 1) continue;
    if (back > 2 || shape_[axis] != result.shape_[2 - back]) {
      throw InputError("the shape {} does not fit {}x{}", shape_text(shape_), rows, cols);
    }
    result.strides_[2 - back] = strides_[axis];
  }
  return result;
}

Tensor Tensor::matrix(std::size_t index) const {
  if (shape_.size() < 3) return *this;
  const std::size_t count =
      std::accumulate(shape_.begin(), shape_.end() - 2, std::size_t{1}, std::multiplies<>());
  if (index >= count) throw InputError("the shape {} has no matrix {}", shape_text(shape_), index);
  Tensor result = *this;
  result.shape_.assign(shape_.end() - 2, shape_.end());
  result.strides_.assign(strides_.end() - 2, strides_.end());
  if (size() != 0) result.origin_ = row_offset(index * result.shape_[0]);
  return result;
}

Tensor Tensor::nibbles(const Format& format) const {
  if (shape_.empty() || strides_.back() != 1) throw InputError("packed codes must be in C order");
  Shape shape = shape_;
  shape.back() *= 2;
  return {data_, {format, 4}, shape};
}

std::size_t Tensor::row_offset(std::size_t row) const {
  std::size_t offset = origin_;
  for (std::size_t back = 2; back <= shape_.size(); ++back) {
    const std::size_t axis = shape_.size() - back;
    offset += row % shape_[axis] * strides_[axis];
    row /= shape_[axis];
  }
  return offset;
}

double Tensor::element(std::size_t offset) const {
  const char* bytes = data_.bytes.data() + offset * storage_.bits / 8;
  if (table_) {
    const std::size_t byte = static_cast<unsigned char>(*bytes) >> (offset * storage_.bits % 8);
    return (*table_)[byte & (table_->size() - 1)];
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, storage_.bits / 8);
  if (storage_.big_endian) bits = __builtin_bswap64(bits) >> (64 - storage_.bits);
  if (format().is_integer() && storage_.bits == 64) return wide_integer(format(), bits);
  return decode(format(), Code{bits});
}

double Tensor::at(std::size_t row, std::size_t col) const {
  return element(row_offset(row) + (shape_.empty() ? 0 : col * strides_.back()));
}

template <class T>
Matrix<T> Tensor::read(Range rows, Range cols) const {
  require_memory(sizeof(T) * static_cast<double>(rows.size()) * static_cast<double>(cols.size()),
                 "reading the tensor", "use a part of it");
  auto result = Matrix<T>::unfilled(rows, cols);
  if (result.empty()) return result;
  const std::size_t stride = shape_.empty() ? 0 : strides_.back();
  // A task reads the stored data in order: whole rows, or a few columns of a transposed view.
  const std::size_t width = stride == 1 ? cols.size() : std::min(read_tile / 2, cols.size());
  const std::size_t band = std::max<std::size_t>(read_tile, 131072 / width);
  const std::size_t across = ceil_div(cols.size(), width);
  const auto copy = [&](auto load) {
    parallel_for(ceil_div(rows.size(), band) * across, [&](std::size_t task) {
      const Range own_rows = rows.piece(task / across, band);
      const Range own_cols = cols.piece(task % across, width);
      for (std::size_t i = 0; i < ceil_div(own_rows.size(), read_tile); ++i) {
        const Range tile = own_rows.piece(i, read_tile);
        RowOffsets offsets{};
        for (std::size_t j = 0; j < tile.size(); ++j) offsets[j] = row_offset(tile.begin + j);
        stride == 1 ? copy_along(load, offsets, tile, own_cols, result)
                    : copy_across(load, offsets, stride, tile, own_cols, result);
      }
    });
  };
  const auto native = [bytes = data_.bytes.data()]<class Word>(Word word, std::size_t offset) {
    std::memcpy(&word, bytes + offset * sizeof word, sizeof word);
    return word;
  };
  if (format() == fp32 && !storage_.big_endian) {
    copy([&](std::size_t offset) noexcept { return native(0.0F, offset); });
  } else if (format() == fp64 && !storage_.big_endian) {
    copy([&](std::size_t offset) noexcept { return native(0.0, offset); });
  } else if (format() == ieee_format(8, 7) && storage_.bits == 16 && !storage_.big_endian) {
    copy([&](std::size_t offset) noexcept {
      return std::bit_cast<float>(std::uint32_t{native(std::uint16_t{}, offset)} << 16);
    });
  } else if (format() == ieee_format(5, 10) && storage_.bits == 16 && !storage_.big_endian) {
    copy([&, table = half_values().data()](std::size_t offset) noexcept {
      return table[native(std::uint16_t{}, offset)];
    });
  } else if (storage_.bits == 8) {
    copy([&](std::size_t offset) noexcept { return (*table_)[native(std::uint8_t{}, offset)]; });
  } else {
    copy([&](std::size_t offset) { return element(offset); });
  }
  return result;
}

template Matrix<float> Tensor::read(Range, Range) const;
template Matrix<double> Tensor::read(Range, Range) const;

}  // namespace lpmac
