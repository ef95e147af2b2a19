// A whole product on the RTL, the SystemC model and the reference, side by side.
#pragma once

#include "lpmac/cosim/rtl_core.hpp"

namespace lpmac {

inline constexpr double cycle_tolerance = 0.02;

// Each output is a vector, and a mismatch is one on which the three do not all agree.
struct ProductReport : CosimReport {
  Timing model;
  Timing rtl;

  // Whether the model's cycles, in all and of the array alone, are within the tolerance.
  [[nodiscard]] bool cycles_agree() const;
};

ProductReport cosimulate_product(const Design& design, const SimOperands& operands,
                                 const CosimOptions& options);

}  // namespace lpmac
