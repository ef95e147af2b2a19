#include "lpmac/report/findings.hpp"

#include <nlohmann/json.hpp>

#include "lpmac/report/json.hpp"
#include "lpmac/report/table.hpp"

namespace lpmac {
namespace {

Json findings_object(const debug::Findings& findings) {
  Json object = to_json(findings.fields);
  for (const debug::Listing& listing : findings.listings) {
    if (listing.shown != debug::Shown::as_text) object[listing.name] = to_json(listing.rows);
  }
  if (!findings.parts_name.empty()) object[findings.parts_name] = Json::array();
  for (const debug::Findings& part : findings.parts) {
    object[findings.parts_name].push_back(findings_object(part));
  }
  if (!findings.conclusions.empty()) object["conclusions"] = findings.conclusions;
  return object;
}

}  // namespace

std::string findings_text(const debug::Findings& findings) {
  const auto shown = [&](Record record) {
    for (auto& field : record) {
      if (findings.every_digit) field.second = value_text(field.second);
    }
    return record;
  };
  std::vector<std::string> paragraphs = {list_text(shown(findings.fields))};
  for (const debug::Findings& part : findings.parts) paragraphs.push_back(findings_text(part));
  for (const debug::Listing& listing : findings.listings) {
    if (listing.shown == debug::Shown::as_json || listing.rows.empty()) continue;
    std::vector<Record> rows;
    for (const Record& row : listing.rows) rows.push_back(shown(row));
    paragraphs.push_back(listing.name + ":\n" + table_text(rows));
  }
  if (!findings.conclusions.empty()) paragraphs.push_back(join(findings.conclusions, "\n") + '\n');
  return join(paragraphs, "\n");
}

std::string findings_json(const debug::Findings& findings) {
  return json_document(findings_object(findings));
}

}  // namespace lpmac
