#include "lpmac/cosim/export.hpp"

#include "lpmac/cosim/hardware.hpp"
#include "lpmac/cosim/stimulus.hpp"
#include "lpmac/cosim/unit_driver.hpp"
#include "lpmac/design/file.hpp"
#include "lpmac/support/error.hpp"
#include "lpmac/support/files.hpp"
#include "lpmac/support/parallel.hpp"

namespace lpmac {

const std::map<std::string, std::string_view>& testbench_files();  // from cmake/embed.cmake

namespace {

// Replaces VALUE in "int NAME = VALUE", which ends at a comma, a semicolon or the line.
void set_default(std::string& text, const std::string& name, std::int32_t value) {
  const std::string declaration = "int " + name + " = ";
  const std::size_t first = text.find(declaration) + declaration.size();
  text.replace(first, text.find_first_of(",;\n", first) - first,
               value < 0 ? std::to_string(value) : parameter_literal(value));
}

// A line of a file for $readmemh.
class HexWord {
 public:
  explicit HexWord(std::size_t bits) : bits_(bits), bytes_(ceil_div(bits, 8)) {}

  // The next `width` bits, from the lowest up.
  Bus take(std::size_t width) {
    used_ += width;
    return Bus(bytes_.data(), bits_).part(used_ - width, width);
  }

  [[nodiscard]] std::string line() const {
    std::string text;
    for (auto byte = bytes_.rbegin(); byte != bytes_.rend(); ++byte)
      text += fmt::format("{:02x}", *byte);
    return text.substr(text.size() - ceil_div(bits_, 4)) + '\n';
  }

 private:
  std::size_t bits_;
  std::size_t used_ = 0;
  std::vector<std::uint8_t> bytes_;
};

// The RTL's one NaN has every bit of its magnitude set.
std::uint64_t rtl_code(const Format& format, double sum) {
  const bool has_payloads = std::isnan(sum) && format.has_infinity();
  return has_payloads ? (std::uint64_t{1} << (format.bits - 1)) - 1 : bits_of(encode(format, sum));
}

void add_testbench(const Numerics& numerics, std::size_t vectors, std::uint64_t seed,
                   RtlSources& files) {
  const WindowCoder coder(numerics);
  HexWord window(coder.a.bits() + coder.b.bits() + coder.sum.bits + 1);
  const UnitPorts ports{coder.a.split(window.take(coder.a.bits())),
                        coder.b.split(window.take(coder.b.bits())), window.take(coder.sum.bits),
                        window.take(1)};
  HexWord sum(coder.sum.bits);
  const Bus sum_bits = sum.take(coder.sum.bits);

  Stimulus stimulus(numerics, seed, false);
  std::size_t windows = 0;
  for (std::size_t i = 0; i < vectors; ++i) {
    const DotCase dot = stimulus.next();
    for (std::size_t w = 0; w < coder.windows(dot); ++w, ++windows) {
      coder.write(dot, w, ports);
      files["windows.hex"] += window.line();
    }
    sum_bits.set(rtl_code(coder.sum, expected_sum(numerics, dot).sum));
    files["sums.hex"] += sum.line();
  }
  files.insert(testbench_files().begin(), testbench_files().end());
  set_default(files["lpmac_tb.sv"], "VECTORS", static_cast<std::int32_t>(vectors));
  set_default(files["lpmac_tb.sv"], "WINDOWS", static_cast<std::int32_t>(windows));
}

RtlSources design_sources(const Design& design) {
  RtlSources sources = rtl_sources();
  auto parameters = pe_hardware(design).parameters;
  if (core_refusal(design)) {
    sources.erase("lpmac_core.sv");
  } else {
    parameters.merge(core_hardware(design).parameters);
  }
  for (const auto& parameter : parameters) {
    set_default(sources["lpmac_parameters.svh"], parameter.first, parameter.second);
  }
  return sources;
}

}  // namespace

std::vector<std::string> export_rtl(const Design& design, const std::filesystem::path& folder,
                                    std::size_t vectors, std::uint64_t seed) {
  const FloatEnvironment environment;
  const RtlSources sources = design_sources(design);
  RtlSources others = {{"design.toml", design_toml(design)}};
  add_testbench(unit_numerics(design.numerics), vectors, seed, others);

  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError("cannot make the folder {}: {}", folder.string(), error.message());
  others["files.f"] = join(write_rtl_sources(folder, sources), "\n") + '\n';
  std::vector<std::string> names;
  for (const auto& file : sources) names.push_back(file.first);
  for (const auto& file : others) {
    write_atomically(folder / file.first, file.second);
    names.push_back(file.first);
  }
  return names;
}

}  // namespace lpmac
