#include "lpmac/cli/sweep_file.hpp"

#include <algorithm>
#include <set>

#include "lpmac/cli/common.hpp"
#include "lpmac/cli/sweep_options.hpp"
#include "lpmac/design/toml_settings.hpp"
#include "lpmac/support/error.hpp"
#include "lpmac/support/files.hpp"

namespace lpmac::cli {
namespace {

constexpr std::string_view sweep_file_version = "1";

struct SweepFile {
  std::filesystem::path folder;
  Arguments arguments;
  std::vector<Setting> settings;
  std::vector<Setting> varied;
  std::vector<Setting> cases;
  std::vector<Setting> ties;
};

// Files that the sweep file names lie beside it. A design or a trace may be a built-in name.
std::string located(const std::string& option, const std::string& value,
                    const std::filesystem::path& folder) {
  static const std::set<std::string> files = {"a", "b", "c", "a-scale", "b-scale", "liberty"};
  std::error_code ignored;
  const bool named = option == "design" || option == "trace";
  const bool is_file = files.contains(option) ||
                       (named && std::filesystem::is_regular_file(folder / value, ignored));
  return is_file ? (folder / value).string() : value;
}

void locate_files(Axis& axis, const std::filesystem::path& folder) {
  for (AxisValue& value : axis.values) {
    for (Setting& setting : value.settings)
      setting.value = located(setting.key, setting.value, folder);
  }
}

void read_option(SweepFile& file, const Setting& setting, const Options& options) {
  std::string name = setting.key;
  std::replace(name.begin(), name.end(), '_', '-');
  const auto option = std::find_if(options.begin(), options.end(),
                                   [&](const Option& known) { return known.name == name; });
  if (option == options.end() || option->repeats) {
    if (option != options.end())
      throw InputError("{0} is a table; write [{0}], and KEY = VALUE below it", name);
    if (name.find('.') != std::string::npos) {
      throw InputError(
          "{} is in no table that a sweep file has; design keys go under [set] or [vary]",
          setting.key);
    }
    std::vector<std::string> names = {"version", "case"};
    for (const Option& known : options) names.push_back(known.name);
    for (std::string& known : names) std::replace(known.begin(), known.end(), '-', '_');
    reject_name("key", setting.key, names);
  }
  if (!option->value_name.empty()) {
    file.arguments.options[name] = {located(name, setting.value, file.folder)};
  } else if (lower(setting.value) == "true") {
    file.arguments.options[name] = {};
  } else if (lower(setting.value) != "false") {
    throw InputError("{} is true or false", setting.key);
  }
}

SweepFile read_sweep_file(const std::filesystem::path& path, const Options& options) {
  std::vector<Setting> settings = toml_settings(read_text_file(path), path.string());
  // The order of the axes is that of the file.
  const auto line = [](const Setting& setting) {
    return std::stoul(setting.place.substr(setting.place.rfind(':') + 1));
  };
  std::stable_sort(settings.begin(), settings.end(),
                   [&](const Setting& x, const Setting& y) { return line(x) < line(y); });

  SweepFile file;
  file.folder = path.parent_path();
  for (const Setting& setting : settings) {
    const std::size_t dot = setting.key.find('.');
    const std::string table = dot == std::string::npos ? "" : setting.key.substr(0, dot);
    const Setting inner{setting.key.substr(dot + 1), setting.value, setting.place};
    if (table == "set") {
      file.settings.push_back(inner);
    } else if (table == "vary") {
      file.varied.push_back(inner);
    } else if (table == "case") {
      file.cases.push_back(inner);
    } else if (table == "tie" || setting.key == "tie") {
      file.ties.push_back(inner);
    } else if (setting.key != "version") {
      at_place(setting.place, [&] { read_option(file, setting, options); });
    } else if (setting.value != sweep_file_version) {
      throw InputError("{}: this lpmac reads sweep files of version {}, not {}", setting.place,
                       sweep_file_version, setting.value);
    }
  }
  return file;
}

// The options and keys of a file that the command line takes the place of.
std::set<std::string> replaced_names(const Arguments& arguments,
                                     const std::vector<Setting>& varied) {
  std::set<std::string> names;
  for (const auto& option : arguments.options) names.insert(option.first);
  for (const std::vector<Setting>& settings : {settings_from(arguments), varied}) {
    for (const Setting& setting : settings) {
      for (const std::string& key : split(lower(setting.key), ',')) names.insert(key);
    }
  }
  if (arguments.has("a") || arguments.has("b")) names.insert({"data", "seed"});
  if (arguments.has("a") || arguments.has("b") || arguments.has("gemm") || arguments.has("trace")) {
    names.insert({"a", "b", "c", "a-scale", "b-scale", "transpose-b", "gemm", "trace"});
  }
  return names;
}

}  // namespace

SweepSpec read_sweep(const Arguments& arguments, const Options& options) {
  std::vector<Setting> varied;
  for (const std::string& text : arguments.all("vary")) {
    varied.push_back(at_place("--vary", [&] { return parse_setting(text); }));
    varied.back().place = "--vary";
  }
  const bool has_file = !arguments.positionals.empty();
  SweepFile file = has_file ? read_sweep_file(arguments.positionals.front(), options) : SweepFile();

  const std::set<std::string> replaced = replaced_names(arguments, varied);
  std::erase_if(file.arguments.options,
                [&](const auto& option) { return replaced.contains(option.first); });
  Arguments merged = arguments;
  merged.options.merge(file.arguments.options);
  const auto read_spec = [&] { return spec_from(merged); };
  SweepSpec spec = has_file ? at_place(arguments.positionals.front(), read_spec) : read_spec();

  for (std::vector<Setting>* settings : {&file.settings, &file.varied}) {
    std::erase_if(*settings,
                  [&](const Setting& setting) { return replaced.contains(setting.key); });
  }
  spec.settings.insert(spec.settings.begin(), file.settings.begin(), file.settings.end());
  if (!file.cases.empty()) spec.axes.push_back(case_axis(file.cases));
  for (const Setting& setting : file.varied) spec.axes.push_back(parse_axis(setting));
  for (Axis& axis : spec.axes) locate_files(axis, file.folder);
  for (const Setting& setting : varied) spec.axes.push_back(parse_axis(setting));
  for (const std::string& keys : arguments.all("tie")) file.ties.push_back({"tie", keys, "--tie"});
  for (const Setting& tie : file.ties)
    at_place(tie.place, [&] { tie_axes(spec.axes, split(tie.value, ',')); });
  return spec;
}

}  // namespace lpmac::cli
