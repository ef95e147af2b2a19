#include "support/tensor_files.hpp"

#include "lpmac/support/error.hpp"
#include "lpmac/support/random.hpp"
#include "lpmac/tensor/generate.hpp"
#include "lpmac/tensor/npy.hpp"

namespace lpmac::tb {

void TensorFiles::save(const std::string& name, const Shape& shape,
                       const std::function<double(double, std::size_t)>& value) const {
  std::size_t count = 1;
  for (const std::size_t size : shape) count *= size;
  DataSpec data;
  for (const char letter : name) data.seed = mix(data.seed, letter);
  Matrix<double> values = generate(data, Side::a, 1, count).read<double>();
  for (std::size_t i = 0; i < count; ++i) values(0, i) = value(values(0, i), i);
  write_npy(scratch.path(name), shape, values.values());
}

void TensorFiles::save(const std::string& name, const Shape& shape, double factor) const {
  save(name, shape, [=](double normal, std::size_t) { return normal * factor; });
}

Matrix<double> TensorFiles::load(const std::string& name) const {
  return read_npy(scratch.path(name)).read<double>();
}

Words TensorFiles::words(const std::string& line) const {
  Words all = split(line, ' ');
  for (std::string& word : all) {
    if (word.starts_with('@')) word = scratch.path(word.substr(1));
  }
  return all;
}

nlohmann::json TensorFiles::result_of(const std::string& line, int status) const {
  const Outcome outcome = run_lpmac(words(line + " --json"));
  if (outcome.status != status) {
    throw ToolError("lpmac {}: exit {}\n{}{}", line, outcome.status, outcome.err, outcome.out);
  }
  return nlohmann::json::parse(outcome.out);
}

}  // namespace lpmac::tb
