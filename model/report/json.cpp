#include "lpmac/report/json.hpp"

#include <nlohmann/json.hpp>

namespace lpmac {

Json to_json(const Record& record) {
  Json object = Json::object();
  for (const auto& field : record) {
    Json* node = &object;
    for (const std::string& name : split(field.first, '.')) node = &(*node)[name];
    std::visit([&](const auto& value) { *node = value; }, field.second);
  }
  return object;
}

Json to_json(const std::vector<Record>& records) {
  Json list = Json::array();
  for (const Record& record : records) list.push_back(to_json(record));
  return list;
}

std::string json_document(const Json& body) {
  Json document = {{"schema", 1}};
  document.update(body);
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string json_document(const Record& body) { return json_document(to_json(body)); }

}  // namespace lpmac
