// Reading blocks of a tensor, whose quick paths must equal reading element by element.
#include "lpmac/support/error.hpp"
#include "lpmac/tensor/tensor.hpp"
#include "support/random_case.hpp"

namespace lpmac::tb {
namespace {

TEST(TensorView, BlocksEqualTheirElementsInAnyStorageAndOrder) {
  const std::vector<Storage> storages = {{fp64, 64},
                                         {fp32, 32},
                                         {fp32, 32, true},
                                         {parse_format("bf16"), 16},
                                         {ieee_format(5, 10), 16},
                                         {ieee_format(5, 10), 16, true},
                                         {parse_format("e4m3"), 8},
                                         {parse_format("e2m1"), 4},
                                         {integer_format(16), 16}};
  for (std::uint64_t seed = 0; seed < 72; ++seed) {
    Random random(seed);
    const Storage storage = storages[seed % storages.size()];
    const Shape shape = {between(random, 1, 150), 2 * between(random, 1, 75)};
    auto bytes = std::make_shared<std::string>(shape[0] * shape[1] * storage.bits / 8, '\0');
    for (char& byte : *bytes) byte = static_cast<char>(random());
    const Tensor stored({*bytes, bytes}, storage, shape);
    const Tensor tensor = seed % 2 == 0 ? stored : stored.transposed();
    const Range rows{between(random, 0, tensor.rows() / 2), tensor.rows()};
    const Range cols{between(random, 0, tensor.cols() / 2), tensor.cols()};
    Matrix<double> expected(rows, cols);
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (std::size_t col = cols.begin; col < cols.end; ++col)
        expected(row, col) = tensor.at(row, col);
    }
    ASSERT_TRUE(same_matrix(expected, tensor.read<double>(rows, cols))) << seed;
  }
}

TEST(TensorView, AnEmptyBatchHasNoMatrix) {
  EXPECT_THROW(static_cast<void>(Tensor({}, {fp32, 32}, {0, 2, 3}).matrix(0)), InputError);
}

}  // namespace
}  // namespace lpmac::tb
