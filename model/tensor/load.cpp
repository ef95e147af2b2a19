#include "lpmac/tensor/load.hpp"

#include "lpmac/support/error.hpp"
#include "lpmac/support/text.hpp"
#include "lpmac/tensor/npy.hpp"
#include "lpmac/tensor/safetensors.hpp"

namespace lpmac {
namespace {

struct TensorReference {
  std::string path;
  std::string member;  // what follows the colon
  bool safetensors;
};

// Paths and tensor names may both hold colons, so the extension marks where the path ends.
TensorReference parse_reference(std::string_view text) {
  const std::string marked = lower(text) + ':';
  for (const std::string_view extension : {".safetensors:", ".npy:"}) {
    const std::size_t found = marked.find(extension);
    if (found == std::string::npos) continue;
    const std::size_t colon = found + extension.size() - 1;
    return {std::string(text.substr(0, colon)),
            std::string(text.substr(std::min(colon + 1, text.size()))), extension != ".npy:"};
  }
  throw InputError("'{}' is no tensor; give FILE.npy or FILE.safetensors:NAME", text);
}

Tensor load_npy(const TensorReference& reference) {
  if (reference.member.empty()) return read_npy(reference.path);
  return read_npy(reference.path, parse_format(reference.member));
}

std::string member_name(const Safetensors& file, const TensorReference& reference) {
  if (!reference.member.empty()) return reference.member;
  const std::vector<std::string> names = file.names();
  if (names.size() == 1) return names.front();
  throw InputError("{0} holds {1} tensors; name one, as in {0}:{2}", reference.path, names.size(),
                   names.empty() ? "NAME" : names.front());
}

}  // namespace

GivenOperand GivenOperand::transposed() const {
  GivenOperand result = *this;
  result.values = values.transposed();
  if (scales) result.scales = scales->transposed();
  if (zero_points) result.zero_points = zero_points->transposed();
  return result;
}

Tensor load_tensor(std::string_view reference) {
  const TensorReference parsed = parse_reference(reference);
  if (!parsed.safetensors) return load_npy(parsed);
  const Safetensors file(parsed.path);
  return file.tensor(member_name(file, parsed));
}

GivenOperand load_operand(std::string_view reference) {
  const TensorReference parsed = parse_reference(reference);
  if (!parsed.safetensors) return {load_npy(parsed)};
  const Safetensors file(parsed.path);
  const std::string name = member_name(file, parsed);
  const auto beside = [&](const char* suffix) {
    return file.contains(name + suffix) ? std::optional(file.tensor(name + suffix)) : std::nullopt;
  };

  // Despite its name, DeepSeek's weight_scale_inv is a multiplier like weight_scale.
  GivenOperand operand{file.tensor(name), beside("_scale_inv")};
  if (!operand.scales) operand.scales = beside("_scale");
  if (!operand.scales) return operand;
  operand.zero_points = beside("_zero_point");
  if (const auto second = beside("_scale_2")) {
    if (second->size() != 1) throw InputError("{}_scale_2 must hold one value", reference);
    operand.tensor_scale = static_cast<float>(second->at(0, 0));
  }
  return operand;
}

}  // namespace lpmac
