// Seeded matrix units that are no chip's, and recordings of them, for testing `identify`.
#pragma once

#include "lpmac/workload/vectors.hpp"
#include "support/random_case.hpp"

namespace lpmac::tb {

// Random formats, lanes, widths, rounding and flushing. `quirks` is the number of further choices:
// another cut, a floor, promotion, a lane order and so on.
Design random_unit(Random& random, const std::string& kind, std::size_t quirks = 0);

// Of one to four steps or promotion intervals, on data that someone might record: normal, positive,
// spread over many exponents, or with uniformly random codes.
Vectors record_unit(Random& random, const Design& design, std::size_t count);

}  // namespace lpmac::tb
