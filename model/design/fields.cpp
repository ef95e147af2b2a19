#include "lpmac/design/fields.hpp"

#include "lpmac/support/error.hpp"

namespace lpmac {

bool parse_bool(std::string_view text) {
  static const Names<bool> names(
      "truth value",
      {{"true", true}, {"false", false}, {"1", true}, {"0", false}, {"on", true}, {"off", false}});
  return names.parse(text);
}

double parse_real_in(std::string_view text, double low, double high) {
  const double value = parse_real(text);
  if (value >= low && value <= high) return value;
  throw InputError("'{}' is not a number from {:g} to {:g}", text, low, high);
}

}  // namespace lpmac
