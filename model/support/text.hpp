// Names and numbers as users type them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lpmac {

std::string lower(std::string_view text);
std::string_view trim(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// The trimmed pieces between separators; empty text has none.
std::vector<std::string> split(std::string_view text, char separator);

// Both throw InputError unless the whole text is a number in range.
std::int64_t parse_integer(std::string_view text, std::int64_t low, std::int64_t high);
double parse_real(std::string_view text);

// The first few names, and how many more there are.
std::string short_list(std::vector<std::string> names);

// Those that are most like `name` first.
std::vector<std::string> by_likeness(std::string_view name, std::vector<std::string> names);

// Throws InputError: "unknown <what> '<name>'", with the nearest valid name or a list of them.
[[noreturn]] void reject_name(std::string_view what, std::string_view name,
                              const std::vector<std::string>& valid);

// The spellings of an enumeration. A value's first spelling is the one that is printed.
template <class T>
class Names {
 public:
  Names(std::string what, std::vector<std::pair<std::string, T>> rows)
      : what_(std::move(what)), rows_(std::move(rows)) {}

  [[nodiscard]] T parse(std::string_view text) const {
    const auto row =
        std::find_if(rows_.begin(), rows_.end(),
                     [name = lower(trim(text))](const Row& r) { return r.first == name; });
    if (row == rows_.end()) reject_name(what_, text, all());
    return row->second;
  }

  [[nodiscard]] const std::string& operator[](const T& value) const {
    return std::find_if(rows_.begin(), rows_.end(), [&](const Row& r) { return r.second == value; })
        ->first;
  }

  [[nodiscard]] std::vector<std::string> all() const {
    std::vector<std::string> names;
    for (const Row& row : rows_) names.push_back(row.first);
    return names;
  }

 private:
  using Row = std::pair<std::string, T>;
  std::string what_;
  std::vector<Row> rows_;
};

}  // namespace lpmac
