#include <algorithm>

#include "lpmac/cost/cost.hpp"
#include "lpmac/cost/fitted.hpp"
#include "lpmac/cost/terms.hpp"

namespace lpmac {
namespace {

// The weighted sum of the terms whose names begin with `prefix`.
double weigh(const Terms& terms, std::string_view prefix) {
  static const Terms weights(fitted_weights.begin(), fitted_weights.end());
  double sum = 0;
  for (const auto& term : terms) {
    if (term.first.starts_with(prefix)) sum += weights.at(term.first) * term.second;
  }
  return sum;
}

}  // namespace

UnitCost estimate_unit(const Design& design) {
  const CostTerms terms = cost_terms(design);
  UnitCost cost;
  cost.flip_flop_area = fitted_flip_flop_area;
  for (std::size_t i = 0; i < cost_stages.size(); ++i) {
    cost.stage_areas[i] = weigh(terms.area, cost_stages[i]);
  }
  for (const Terms& path : terms.paths) cost.delay_ns = std::max(cost.delay_ns, weigh(path, ""));
  return cost;
}

}  // namespace lpmac
