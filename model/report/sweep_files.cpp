#include "lpmac/report/sweep_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ostream>

#include "lpmac/report/csv.hpp"
#include "lpmac/report/html.hpp"
#include "lpmac/report/json.hpp"
#include "lpmac/report/table.hpp"
#include "lpmac/support/files.hpp"

namespace lpmac {
namespace {

constexpr std::size_t most_printed_rows = 100;

// Every valid point has the same fields, and an invalid one has the first few of them.
std::size_t fullest_row(const SweepResults& results) {
  const auto& points = results.overview().points;
  const auto valid = std::find_if(points.begin(), points.end(),
                                  [](const auto& point) { return point.reason.empty(); });
  return valid == points.end() ? 0 : valid - points.begin();
}

// A swept size and a layer's have one name, and one column.
std::vector<std::string> column_names(const Record& record) {
  std::vector<std::string> names;
  for (const auto& field : record) {
    if (std::find(names.begin(), names.end(), field.first) == names.end())
      names.push_back(field.first);
  }
  return names;
}

void write_table(const SweepResults& results, const std::filesystem::path& path,
                 const std::function<std::vector<Record>(std::size_t)>& records_of_row) {
  write_atomically(path, [&](std::ostream& out) {
    const std::vector<Record> fullest =
        results.size() == 0 ? std::vector<Record>() : records_of_row(fullest_row(results));
    if (fullest.empty()) return;
    CsvWriter writer(out, column_names(fullest.front()));
    for (std::size_t row = 0; row < results.size() && out; ++row) {
      for (const Record& record : records_of_row(row)) writer.write(record);
    }
  });
}

struct TextColumn {
  const char* name;
  double Figures::*figure;
  const char* format;
};

constexpr std::array<TextColumn, 8> text_columns = {
    {{"rel_error", &Figures::rel_error, "{:.3e}"},
     {"accumulation_error", &Figures::accumulation_error, "{:.3e}"},
     {"cycles", &Figures::cycles, "{:.0f}"},
     {"utilization", &Figures::utilization, "{:.3f}"},
     {"tflops", &Figures::tflops, "{:#.4g}"},
     {"unit_area", &Figures::unit_area, "{:.0f}"},
     {"tflops_per_mm2", &Figures::tflops_per_mm2, "{:#.3g}"},
     {"budget_tflops", &Figures::budget_tflops, "{:#.4g}"}}};

}  // namespace

void write_sweep(const SweepResults& results, const std::filesystem::path& folder,
                 const std::string& command) {
  write_table(results, folder / "results.csv",
              [&](std::size_t row) { return std::vector<Record>{results.record(row)}; });
  write_table(results, folder / "layers.csv",
              [&](std::size_t row) { return results.layer_records(row, results.result(row)); });
  write_atomically(folder / "report.html", html_report(results.overview(), command));
}

std::string sweep_text(const SweepResults& results) {
  const Overview& overview = results.overview();
  std::vector<TextColumn> columns(text_columns.begin(), text_columns.end());
  std::erase_if(columns, [&](const TextColumn& column) {
    return std::all_of(
        overview.points.begin(), overview.points.end(),
        [&](const OverviewPoint& point) { return std::isnan(point.figures.*column.figure); });
  });
  std::vector<std::vector<std::string>> rows(1);
  for (const OverviewAxis& axis : overview.axes) rows[0].push_back(axis.heading);
  for (const TextColumn& column : columns) rows[0].emplace_back(column.name);
  for (const OverviewPoint& point : overview.points) {
    if (rows.size() > most_printed_rows) break;
    std::vector<std::string>& row = rows.emplace_back();
    for (std::size_t i = 0; i < point.at.size(); ++i)
      row.push_back(overview.axes[i].labels[point.at[i]]);
    for (const TextColumn& column : columns) {
      const double value = point.figures.*column.figure;
      row.push_back(std::isnan(value) ? "-" : fmt::format(fmt::runtime(column.format), value));
    }
    if (!point.reason.empty()) row.push_back("invalid: " + point.reason);
  }
  const std::size_t hidden = results.size() - (rows.size() - 1);
  return aligned_text(rows) + (hidden == 0 ? "" : fmt::format("... and {} more rows\n", hidden));
}

void print_sweep_json(std::ostream& out, const SweepResults& results) {
  const Overview& overview = results.overview();
  const std::string head =
      json_document(Json{{"finding", overview.finding}, {"notes", overview.notes}});
  // The points are streamed into the document's end, since there may be very many.
  out << head.substr(0, head.rfind("\n}")) << ",\n  \"points\": [";
  for (std::size_t row = 0; row < results.size(); ++row) {
    Json point = Json::object();
    for (const auto& field : results.record(row)) {
      Json& cell = point[field.first];
      if (field.second != KeyValue(""))
        std::visit([&](const auto& value) { cell = value; }, field.second);
    }
    out << (row == 0 ? "\n    " : ",\n    ")
        << point.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  out << "\n  ]\n}\n";
}

}  // namespace lpmac
