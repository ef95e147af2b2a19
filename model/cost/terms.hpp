// The quantities that a unit's area and delay are made of, as counted from the RTL's structure.
// scripts/fit_cost.py finds what one of each costs.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "lpmac/design/design.hpp"

namespace lpmac {

using Terms = std::map<std::string_view, double>;

struct CostTerms {
  Terms area;                // each is named STAGE.QUANTITY
  std::vector<Terms> paths;  // between registers; the slowest sets the delay
};

// Throws InputError, with the reason, for a design that the RTL does not cover.
CostTerms cost_terms(const Design& design);

}  // namespace lpmac
