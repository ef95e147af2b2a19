#include "lpmac/support/text.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <numeric>

#include "lpmac/support/error.hpp"

namespace lpmac {
namespace {

std::size_t edit_distance(std::string_view x, std::string_view y) {
  std::vector<std::size_t> row(y.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : x) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (letter == y[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

// The valid name that `name` is most likely a slip for, or nothing.
std::string nearest(const std::string& name, const std::vector<std::string>& valid) {
  std::string best;
  std::size_t best_cost = name.size() / 3 + 2;
  for (const std::string& candidate : valid) {
    const std::string known = lower(candidate);
    // A name without its table ("lanes") or its ending ("h100") counts as two slips.
    const bool part = name.size() > 2 && (known.ends_with(name) || known.starts_with(name));
    const std::size_t cost = std::min(edit_distance(name, known), part ? 2 : best_cost);
    if (cost < best_cost) {
      best = candidate;
      best_cost = cost;
    }
  }
  return best;
}

template <class T, class... Style>
bool parse_whole(std::string_view text, T& value, Style... style) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value, style...);
  return result.ec == std::errc() && result.ptr == text.data() + text.size();
}

}  // namespace

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  if (trim(text).empty()) return parts;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(separator, begin), text.size());
    parts.emplace_back(trim(text.substr(begin, end - begin)));
    begin = end + 1;
  }
  return parts;
}

std::int64_t parse_integer(std::string_view text, std::int64_t low, std::int64_t high) {
  std::int64_t value = 0;
  if (!parse_whole(text, value) || value < low || value > high) {
    throw InputError("'{}' is not a whole number from {} to {}", text, low, high);
  }
  return value;
}

double parse_real(std::string_view text) {
  double value = 0;
  if (parse_whole(text, value)) return value;
  // from_chars wants a hexadecimal number without its prefix.
  std::string digits = lower(text);
  const std::size_t prefix = digits.find("0x");
  if (prefix <= 1 && parse_whole(digits.erase(prefix, 2), value, std::chars_format::hex)) {
    return value;
  }
  throw InputError("'{}' is not a number that float64 holds", text);
}

void reject_name(std::string_view what, std::string_view name,
                 const std::vector<std::string>& valid) {
  constexpr std::size_t most_listed = 20;
  constexpr std::size_t longest_compared = 200;
  const std::string guess = nearest(lower(name.substr(0, longest_compared)), valid);
  if (!guess.empty()) throw InputError("unknown {} '{}'; did you mean '{}'?", what, name, guess);
  std::vector<std::string> listed = valid;
  if (listed.size() > most_listed) {
    listed.resize(most_listed);
    listed.push_back(fmt::format("and {} more", valid.size() - most_listed));
  }
  throw InputError("unknown {} '{}'; choose from: {}", what, name, join(listed, ", "));
}

}  // namespace lpmac
