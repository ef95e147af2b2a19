#include "lpmac/report/csv.hpp"

#include <cmath>
#include <ostream>
#include <unordered_map>

namespace lpmac {

std::string csv_cell(const KeyValue& value) {
  if (const auto* real = std::get_if<double>(&value); real != nullptr && std::isnan(*real))
    return "nan";
  std::string text = value_text(value);
  const bool number =
      std::holds_alternative<double>(value) || std::holds_alternative<std::int64_t>(value);
  if (!number && text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  // A semicolon separates cells in many locales, and the next could then begin with a formula.
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

CsvWriter::CsvWriter(std::ostream& out, std::vector<std::string> columns)
    : out_(out), columns_(std::move(columns)) {
  out_ << join(columns_, ",") << '\n';
}

void CsvWriter::write(const Record& record) {
  std::unordered_map<std::string_view, const KeyValue*> values;
  for (const auto& field : record) values.emplace(field.first, &field.second);
  std::vector<std::string> cells;
  for (const std::string& column : columns_) {
    cells.push_back(values.contains(column) ? csv_cell(*values[column]) : "");
  }
  out_ << join(cells, ",") << '\n';
}

}  // namespace lpmac
