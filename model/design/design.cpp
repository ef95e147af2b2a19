#include "lpmac/design/design.hpp"

namespace lpmac {

void validate(const Design& design) { validate(design.numerics); }

}  // namespace lpmac
