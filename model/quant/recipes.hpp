// Recipes: named settings of an operand's format and scale keys.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lpmac/quant/spec.hpp"

namespace lpmac {

std::vector<std::string> recipe_names();

// Sets the format and every scale key. "none" removes scaling and keeps the format.
void apply_recipe(OperandSpec& spec, std::string_view name);

// The recipe that these keys amount to: "none" without scaling, and empty if there is none.
std::string recipe_name(const OperandSpec& spec);

}  // namespace lpmac
