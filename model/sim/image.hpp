// The host's side of DRAM: putting operands where a schedule expects them, and collecting D.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lpmac/sim/schedule.hpp"
#include "lpmac/sim/simulate.hpp"

namespace lpmac {

// `image` has Schedule::image_bytes() bytes, and `operands` an entry for each product.
void store_operands(const Schedule& schedule, std::span<const SimOperands> operands,
                    std::byte* image);

std::vector<Matrix<double>> load_results(const Schedule& schedule, const std::byte* image);

}  // namespace lpmac
