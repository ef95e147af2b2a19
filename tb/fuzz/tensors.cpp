// Fuzzes the readers of npy and safetensors files, and of a checkpoint's index.
#include <string_view>

#include "lpmac/support/error.hpp"
#include "lpmac/tensor/npy.hpp"
#include "lpmac/tensor/safetensors.hpp"

namespace lpmac {
namespace {

// Both ways to a value must stay within the file, which AddressSanitizer watches.
void read_values(const Tensor& tensor) {
  for (const Tensor& view : {tensor, tensor.transposed(), tensor.matrix(0)}) {
    if (!view.read<double>().empty()) static_cast<void>(view.at(view.rows() - 1, view.cols() - 1));
  }
}

void parse_tensors(std::string_view bytes) {
  if (bytes.starts_with('\x93')) return read_values(parse_npy({bytes, nullptr}));
  if (bytes.starts_with("{\"")) return static_cast<void>(parse_shard_index(bytes));
  const auto part = [&](Range range) {
    return SharedBytes{{bytes.data() + range.begin, range.size()}, nullptr};
  };
  const Safetensors file("fuzz", {bytes.size(), part});
  for (const std::string& name : file.names()) read_values(file.tensor(name));
}

}  // namespace
}  // namespace lpmac

// Bad input must give an InputError. Anything else that is thrown ends the run as a finding.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    lpmac::parse_tensors({data, size});
  } catch (const lpmac::InputError&) {
  }
  return 0;
}
