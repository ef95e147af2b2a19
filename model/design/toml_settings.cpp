#include "lpmac/design/toml_settings.hpp"

#include <toml++/toml.h>

#include <set>

#include "lpmac/support/error.hpp"

namespace lpmac {
namespace {

std::string scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return value_text(whole->get());
  if (const auto* real = node.as_floating_point()) return value_text(real->get());
  if (const auto* truth = node.as_boolean()) return value_text(truth->get());
  throw InputError("expected text, a number, true or false");
}

std::string node_text(const toml::node& node) {
  if (!node.is_array()) return scalar_text(node);
  std::vector<std::string> items;
  for (const toml::node& item : *node.as_array()) items.push_back(scalar_text(item));
  return join(items, ",");
}

void flatten(const toml::table& table, const std::string& prefix, const std::string& source,
             std::vector<Setting>& settings) {
  for (const auto& entry : table) {
    const std::string key = prefix + lower(entry.first.str());
    const toml::node& node = entry.second;
    if (node.is_table()) {
      flatten(*node.as_table(), key + '.', source, settings);
      continue;
    }
    if (node.is_array_of_tables()) {
      std::size_t index = 0;
      for (const toml::node& item : *node.as_array()) {
        flatten(*item.as_table(), fmt::format("{}.{}.", key, index++), source, settings);
      }
      continue;
    }
    const std::string place = fmt::format("{}:{}", source, node.source().begin.line);
    const auto text = [&] { return node_text(node); };
    settings.push_back({key, at_place(fmt::format("{}: {}", place, key), text), place});
  }
}

}  // namespace

std::vector<Setting> toml_settings(std::string_view text, const std::string& source) {
  std::vector<Setting> settings;
  try {
    flatten(toml::parse(text), "", source, settings);
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}: {} (the file must be UTF-8 TOML, with text in quotes)", source,
                     error.source().begin.line, error.description());
  }
  std::set<std::string> seen;
  for (const Setting& setting : settings) {
    if (!seen.insert(setting.key).second) {
      throw InputError("{}: {} is given twice", setting.place, setting.key);
    }
  }
  return settings;
}

}  // namespace lpmac
