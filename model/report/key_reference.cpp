#include "lpmac/report/key_reference.hpp"

#include <fmt/core.h>

namespace lpmac {
namespace {

std::string key_row(const Key& key) {
  const std::string value = value_text(key.field.get(Design{}));
  return fmt::format("| `{}` | {}{}{} | {} | {}{} | {} |\n", key.name, key.field.accepts,
                     key.unit.empty() ? "" : " ", key.unit, value.empty() ? "none" : value,
                     key.help,
                     key.condition.text.empty() ? "" : " Only when " + key.condition.text + '.',
                     key.rtl_parameter.empty() ? "" : '`' + key.rtl_parameter + '`');
}

std::string key_section(Affects affects) {
  std::string text = fmt::format(
      "\n## Keys that affect {}\n\n| Key | Values | Default | Meaning | RTL parameter |\n"
      "|---|---|---|---|---|\n",
      affects == Affects::bits ? "bits" : "timing alone");
  for (const Key& key : key_table()) {
    if (key.affects == affects && !key.name.starts_with("b.")) text += key_row(key);
  }
  return text;
}

}  // namespace

std::vector<Record> key_records() {
  std::vector<Record> records;
  for (const Key& key : key_table()) {
    records.push_back({{"name", key.name},
                       {"accepts", key.field.accepts},
                       {"unit", key.unit},
                       {"default", key.field.get(Design{})},
                       {"affects", std::string(key.affects == Affects::bits ? "bits" : "timing")},
                       {"only_when", key.condition.text},
                       {"help", key.help},
                       {"rtl_parameter", key.rtl_parameter}});
  }
  return records;
}

std::string key_reference() {
  return "# Design keys\n\nThis page is the output of `lpmac designs --keys`. `b` has the same "
         "keys "
         "as `a`.\n" +
         key_section(Affects::bits) + key_section(Affects::timing);
}

}  // namespace lpmac
