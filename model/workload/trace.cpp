// Our own traces, in TOML, and finding a trace by name.
#include <fnmatch.h>

#include <map>

#include "lpmac/design/toml_settings.hpp"
#include "lpmac/support/error.hpp"
#include "lpmac/support/files.hpp"
#include "lpmac/workload/scalesim_table.hpp"
#include "lpmac/workload/workload.hpp"

namespace lpmac {

const std::map<std::string, std::string_view>& trace_files();

namespace {

namespace fs = std::filesystem;

constexpr int trace_version = 1;
constexpr std::size_t most_override_pairs = 20'000'000;

// The keys of one table of the file, without the table's name.
class TraceTable {
 public:
  void add(Setting setting) { settings_.push_back(std::move(setting)); }

  [[nodiscard]] const std::vector<Setting>& settings() const { return settings_; }

  [[nodiscard]] const Setting* find(std::string_view key) const {
    const auto found = std::find_if(settings_.begin(), settings_.end(),
                                    [&](const Setting& setting) { return setting.key == key; });
    return found == settings_.end() ? nullptr : &*found;
  }

  // Of the key on the earliest line.
  [[nodiscard]] const std::string& place() const {
    const auto earlier = [](const Setting& x, const Setting& y) {
      return std::pair(x.place.size(), x.place) < std::pair(y.place.size(), y.place);
    };
    return std::min_element(settings_.begin(), settings_.end(), earlier)->place;
  }

  void allow_only(const std::vector<std::string>& keys) const {
    for (const Setting& setting : settings_) {
      if (std::find(keys.begin(), keys.end(), setting.key) != keys.end()) continue;
      at_place(setting.place, [&] { reject_name("trace key", setting.key, keys); });
    }
  }

  // The key's value through `parse`, or nothing without the key.
  template <class Parse>
  auto get(std::string_view key, Parse parse) const {
    using Value = decltype(parse(std::string()));
    const Setting* setting = find(key);
    if (setting == nullptr) return std::optional<Value>();
    return std::optional<Value>(at_place(fmt::format("{}: {}", setting->place, key),
                                         [&] { return parse(setting->value); }));
  }

  [[nodiscard]] std::string text_or(std::string_view key, const std::string& otherwise) const {
    return find(key) != nullptr ? find(key)->value : otherwise;
  }

 private:
  std::vector<Setting> settings_;
};

struct TraceTables {
  TraceTable top;
  std::map<std::int64_t, TraceTable> layers;
  std::map<std::int64_t, TraceTable> overrides;
};

TraceTables trace_tables(std::string_view text, const std::string& source) {
  TraceTables tables;
  for (Setting& setting : toml_settings(text, source)) {
    const std::vector<std::string> parts = split(setting.key, '.');
    if (parts.size() < 2 || (parts[0] != "layer" && parts[0] != "override")) {
      if (!parts.empty()) setting.key = parts[0];
      tables.top.add(std::move(setting));
      continue;
    }
    if (parts.size() < 3 || parts[1].find_first_not_of("0123456789") != std::string::npos) {
      throw InputError("{0}: write [[{1}]], with two pairs of brackets", setting.place, parts[0]);
    }
    setting.key = join({parts.begin() + 2, parts.end()}, ".");
    auto& list = parts[0] == "layer" ? tables.layers : tables.overrides;
    list[parse_integer(parts[1], 0, INT32_MAX)].add(std::move(setting));
  }
  return tables;
}

Layer layer_of_tensors(const TraceTable& table, const fs::path& folder) {
  const auto operand = [&](const std::string& text) {
    return load_operand((folder / text).string());
  };
  const auto a = table.get("a", operand);
  const auto b = table.get("b", operand);
  const auto c = table.get(
      "c", [&](const std::string& text) { return load_tensor((folder / text).string()); });
  const auto transposed = table.get("transpose_b", [](const std::string& text) {
    static const Names<bool> truths("truth value", {{"true", true}, {"false", false}});
    return truths.parse(text);
  });
  return at_place(table.place(), [&] {
    if (!a || !b) throw InputError("a layer with tensors needs both a and b");
    return tensor_layer({}, *a, *b, c, transposed.value_or(false));
  });
}

Layer trace_layer(const TraceTable& table, std::size_t number, const fs::path& folder) {
  table.allow_only({"name", "m", "n", "k", "batch", "repeat", "a", "b", "c", "transpose_b"});
  const bool tensors = table.find("a") != nullptr || table.find("b") != nullptr ||
                       table.find("c") != nullptr || table.find("transpose_b") != nullptr;
  Layer layer = tensors ? layer_of_tensors(table, folder) : Layer{};
  layer.name = table.text_or("name", fmt::format("layer{}", number));

  const auto size = [](const std::string& text) {
    return static_cast<std::size_t>(parse_integer(text, 1, INT32_MAX));
  };
  for (const auto& field : {std::pair("m", &Layer::m), std::pair("n", &Layer::n),
                            std::pair("k", &Layer::k), std::pair("batch", &Layer::batch)}) {
    const std::optional<std::size_t> stated = table.get(field.first, size);
    if (!stated && !tensors && field.second != &Layer::batch) {
      throw InputError("{}: layer {} needs m, n and k, or a and b", table.place(), layer.name);
    }
    if (stated && tensors && *stated != layer.*field.second) {
      throw InputError("{}: {} = {}, but the tensors give {}", table.find(field.first)->place,
                       field.first, *stated, layer.*field.second);
    }
    layer.*field.second = stated.value_or(layer.*field.second);
  }
  layer.repeat = table.get("repeat", size).value_or(1);
  at_place(table.place(), [&] { validate(layer); });
  return layer;
}

void apply_override(const TraceTable& table, Workload& work) {
  if (table.find("layers") == nullptr) {
    throw InputError("{}: an override needs layers = \"PATTERN\"", table.place());
  }
  std::vector<Setting> settings = table.settings();
  std::erase_if(settings, [](const Setting& setting) { return setting.key == "layers"; });
  Design any;
  apply_settings(any, settings);  // so that a bad key is refused whatever the pattern matches

  const std::vector<std::string> patterns = split(table.find("layers")->value, ',');
  bool used = false;
  for (Layer& layer : work.layers) {
    const auto matches = [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), layer.name.c_str(), 0) == 0;
    };
    if (std::none_of(patterns.begin(), patterns.end(), matches)) continue;
    layer.overrides.insert(layer.overrides.end(), settings.begin(), settings.end());
    used = true;
  }
  if (used) return;
  work.warnings.push_back(fmt::format("{}: no layer's name matches '{}'",
                                      table.find("layers")->place, table.find("layers")->value));
}

Workload parse_trace(std::string_view text, const fs::path& path) {
  const TraceTables tables = trace_tables(text, path.string());
  if (tables.top.text_or("version", "") != std::to_string(trace_version)) {
    throw InputError("{}: this lpmac reads traces that begin with version = {}", path.string(),
                     trace_version);
  }
  tables.top.allow_only({"version", "name", "description", "extends", "layer", "override"});
  const auto base = tables.top.get("extends", [&](const std::string& name) {
    if (lower(name).ends_with(".toml")) {
      throw InputError("a trace can extend a shipped trace or a SCALE-Sim table");
    }
    return read_trace(name, path.parent_path());
  });
  Workload work = base.value_or(Workload{});
  work.name = tables.top.text_or("name", path.stem().string());
  for (const auto& layer : tables.layers) {
    work.layers.push_back(trace_layer(layer.second, work.layers.size() + 1, path.parent_path()));
  }
  if (work.layers.empty()) throw InputError("{}: the trace has no [[layer]]", path.string());
  if (work.layers.size() > max_layers) {
    throw InputError("{}: the trace is past the limit of {} layers", path.string(), max_layers);
  }
  std::size_t pairs = 0;
  for (const auto& entry : tables.overrides) {
    for (const Setting& setting : entry.second.settings()) {
      pairs +=
          work.layers.size() * (1 + std::count(setting.value.begin(), setting.value.end(), ','));
    }
  }
  if (pairs > most_override_pairs) {
    throw InputError(
        "{}: its layers times its overrides' patterns and keys are past the limit of {}",
        path.string(), most_override_pairs);
  }
  for (const auto& entry : tables.overrides) apply_override(entry.second, work);
  return work;
}

}  // namespace

Workload read_trace(std::string_view name_or_file, const fs::path& folder) {
  const auto shipped = trace_files().find(lower(trim(name_or_file)) + ".toml");
  if (shipped != trace_files().end()) return parse_trace(shipped->second, shipped->first);
  const fs::path path = folder / name_or_file;
  std::error_code ignored;
  if (name_or_file.find_first_of("./") == std::string_view::npos &&
      !fs::is_regular_file(path, ignored)) {
    reject_name("trace", name_or_file, trace_names());
  }
  const std::string text = read_text_file(path);
  if (lower(path.extension().string()) == ".toml") return parse_trace(text, path);
  Workload work = parse_scalesim_table(text, path.string());
  work.name = path.stem().string();
  return work;
}

std::vector<std::string> trace_names() {
  std::vector<std::string> names;
  for (const auto& file : trace_files()) names.push_back(fs::path(file.first).stem().string());
  return names;
}

}  // namespace lpmac
