// Tensors as users name them: `file.npy`, `file.safetensors:name` and the others of
// docs/tensors.md.
#pragma once

#include <optional>
#include <string_view>

#include "lpmac/tensor/tensor.hpp"

namespace lpmac {

// An operand as given. With `scales` it is already quantised, and an element is worth
// (value - zero point) × its block's scale × tensor_scale.
struct GivenOperand {
  Tensor values;
  std::optional<Tensor> scales = {};
  std::optional<Tensor> zero_points = {};  // shaped like the scales
  float tensor_scale = 1;

  [[nodiscard]] GivenOperand transposed() const;
};

Tensor load_tensor(std::string_view reference);

// With their names: the one tensor that is named, or else all that the file or checkpoint holds.
std::vector<std::pair<std::string, Tensor>> load_tensors(std::string_view reference);

// Also takes what a checkpoint keeps beside the tensor NAME: NAME_scale_inv or NAME_scale,
// NAME_scale_2 and NAME_zero_point.
GivenOperand load_operand(std::string_view reference);

}  // namespace lpmac
