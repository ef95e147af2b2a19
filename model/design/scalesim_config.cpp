#include "lpmac/design/scalesim_config.hpp"

#include <map>

#include "lpmac/support/error.hpp"
#include "lpmac/support/lines.hpp"
#include "lpmac/support/text.hpp"

namespace lpmac {
namespace {

// The file's entries by their names in lower case. No name that we use occurs in two sections.
class ScaleSimConfig {
 public:
  ScaleSimConfig(std::string_view text, std::string source) : source_(std::move(source)) {
    std::size_t number = 0;
    for (const std::string& line : at_place(source_, [&] { return text_lines(text); })) {
      const std::string place = fmt::format("{}:{}", source_, ++number);
      const std::string_view content =
          trim(std::string_view(line).substr(0, line.find_first_of("#;")));
      if (content.empty() || content.starts_with('[')) continue;
      const std::size_t colon = content.find_first_of(":=");
      if (colon == std::string_view::npos) {
        throw InputError("{}: expected [SECTION] or NAME: VALUE in a SCALE-Sim file", place);
      }
      Setting entry{std::string(trim(content.substr(0, colon))),
                    std::string(trim(content.substr(colon + 1))), place};
      std::erase(entry.value, '"');
      // SCALE-Sim v1 left the unit out of the SRAM sizes' names.
      const std::string name =
          lower(entry.key) + (lower(entry.key).ends_with("sramsz") ? "kb" : "");
      if (!entries_.emplace(name, entry).second) {
        throw InputError("{}: {} is given twice", place, entry.key);
      }
    }
  }

  [[nodiscard]] bool has(std::string_view name) const { return entries_.contains(lower(name)); }

  [[nodiscard]] const Setting& entry(std::string_view name) const {
    if (!has(name)) throw InputError("{}: {} is missing", source_, name);
    return entries_.at(lower(name));
  }

  [[nodiscard]] Setting as(std::string key, std::string_view name) const {
    return {std::move(key), entry(name).value, entry(name).place};
  }

  // Sets `key` to `factor` times the sum of all the numbers in the named entries.
  [[nodiscard]] Setting sum_as(std::string key, const std::vector<std::string_view>& names,
                               std::int64_t factor) const {
    std::int64_t sum = 0;
    for (const std::string_view name : names) {
      for (const std::string& number : split(entry(name).value, ',')) {
        sum += at_place(fmt::format("{}: {}", entry(name).place, name),
                        [&] { return parse_integer(number, 1, INT32_MAX); });
      }
    }
    return {std::move(key), std::to_string(sum * factor), entry(names.front()).place};
  }

 private:
  std::string source_;
  std::map<std::string, Setting> entries_;
};

bool has_own_bandwidth(const ScaleSimConfig& config) {
  static const Names<bool> modes("InterfaceBandwidth", {{"user", true}, {"calc", false}});
  if (!config.has("InterfaceBandwidth")) return false;
  const Setting& mode = config.entry("InterfaceBandwidth");
  return at_place(mode.place, [&] { return modes.parse(mode.value); });
}

}  // namespace

// SCALE-Sim counts words. Here an operand is a byte and a sum is four.
std::vector<Setting> scalesim_settings(std::string_view text, const std::string& source) {
  const ScaleSimConfig config(text, source);
  std::vector<Setting> settings = {
      config.as("array.rows", "ArrayHeight"), config.as("array.cols", "ArrayWidth"),
      config.as("array.dataflow", "Dataflow"),
      config.sum_as("memory.scratchpad_bytes", {"IfmapSramSzkB", "FilterSramSzkB"}, 1024),
      config.sum_as("array.accumulator_bytes", {"OfmapSramSzkB"}, 4 * 1024)};
  if (has_own_bandwidth(config)) {
    settings.push_back(config.sum_as("memory.dram_bytes_per_cycle", {"Bandwidth"}, 1));
  }
  return settings;
}

}  // namespace lpmac
