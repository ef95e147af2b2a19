// The rows of the key table that affect timing alone.
#include "lpmac/design/fields.hpp"

namespace lpmac {

std::vector<Key> machine_keys() {
  return {{"array.rows", integer_field(LPMAC_MEMBER(machine.array.rows), 1, 4096), "units",
           "Rows of dot-product units."},
          {"array.cols", integer_field(LPMAC_MEMBER(machine.array.cols), 1, 4096), "units",
           "Columns of dot-product units."}};
}

}  // namespace lpmac
