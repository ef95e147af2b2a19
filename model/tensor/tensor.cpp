#include "lpmac/tensor/tensor.hpp"

#include <fmt/format.h>

#include <algorithm>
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
  // Short runs keep a transposed view's cache lines alive from one row to the next.
  const std::size_t run = stride > 1 ? 64 : std::max<std::size_t>(cols.size(), 1);
  const std::size_t band = std::max<std::size_t>(64, 65536 / std::max<std::size_t>(cols.size(), 1));
  const auto copy = [&](auto load) {
    parallel_for(ceil_div(rows.size(), band), [&](std::size_t task) {
      const Range own_rows = rows.piece(task, band);
      for (std::size_t piece = 0; piece < ceil_div(cols.size(), run); ++piece) {
        const Range own_cols = cols.piece(piece, run);
        for (std::size_t row = own_rows.begin; row < own_rows.end; ++row) {
          std::size_t offset = row_offset(row) + own_cols.begin * stride;
          for (T& value : result.row(row, own_cols)) {
            value = static_cast<T>(load(offset));
            offset += stride;
          }
        }
      }
    });
  };
  const auto native = [bytes = data_.bytes.data()]<class Word>(Word word, std::size_t offset) {
    std::memcpy(&word, bytes + offset * sizeof word, sizeof word);
    return word;
  };
  if (format() == fp32 && !storage_.big_endian) {
    copy([&](std::size_t offset) { return native(0.0F, offset); });
  } else if (format() == fp64 && !storage_.big_endian) {
    copy([&](std::size_t offset) { return native(0.0, offset); });
  } else {
    copy([&](std::size_t offset) { return element(offset); });
  }
  return result;
}

template Matrix<float> Tensor::read(Range, Range) const;
template Matrix<double> Tensor::read(Range, Range) const;

}  // namespace lpmac
