// A scratch folder of tensors, and command lines that name them.
#pragma once

#include <functional>

#include "lpmac/tensor/tensor.hpp"
#include "support/environment.hpp"
#include "support/program.hpp"

namespace lpmac::tb {

class TensorFiles : public testing::Test {
 protected:
  // Each value is a function of a seeded normal one, and of its place in the tensor.
  void save(const std::string& name, const Shape& shape,
            const std::function<double(double, std::size_t)>& value) const;
  // Normal values times `factor`.
  void save(const std::string& name, const Shape& shape, double factor = 1) const;
  [[nodiscard]] Matrix<double> load(const std::string& name) const;

  // Splits at spaces. A word that begins with @ names a file in the folder.
  [[nodiscard]] Words words(const std::string& line) const;
  // With --json added. Throws unless the program exits with `status`.
  [[nodiscard]] nlohmann::json result_of(const std::string& line, int status = 0) const;

  Scratch scratch;
};

}  // namespace lpmac::tb
