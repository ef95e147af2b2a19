#include <map>
#include <regex>

#include "lpmac/formats/format.hpp"
#include "lpmac/support/error.hpp"
#include "lpmac/support/text.hpp"

namespace lpmac {
namespace {

constexpr Format float_format(Encoding encoding, int exponent_bits, int fraction_bits) {
  Format format = ieee_format(exponent_bits, fraction_bits);
  format.encoding = encoding;
  if (encoding == Encoding::fnuz) ++format.bias;
  if (encoding == Encoding::power) --format.bits;
  return format;
}

const std::vector<std::pair<std::string, Format>>& standard_formats() {
  static const std::vector<std::pair<std::string, Format>> formats = {
      {"fp64", fp64},
      {"fp32", fp32},
      {"tf32", ieee_format(8, 10)},
      {"bf16", ieee_format(8, 7)},
      {"fp16", ieee_format(5, 10)},
      {"e4m3", float_format(Encoding::fn, 4, 3)},
      {"e5m2", ieee_format(5, 2)},
      {"e4m3fnuz", float_format(Encoding::fnuz, 4, 3)},
      {"e5m2fnuz", float_format(Encoding::fnuz, 5, 2)},
      {"e3m2", float_format(Encoding::finite, 3, 2)},
      {"e2m3", float_format(Encoding::finite, 2, 3)},
      {"e2m1", float_format(Encoding::finite, 2, 1)},
      {"e8m0", float_format(Encoding::power, 8, 0)},
      {"int8", integer_format(8)},
      {"uint8", {Encoding::unsigned_integer, 8, 0, 0, 0}},
      {"int4", integer_format(4)},
      {"uint4", {Encoding::unsigned_integer, 4, 0, 0, 0}},
      {"int32", integer_format(32)},
  };
  return formats;
}

// PyTorch's and NumPy's spellings.
std::string without_alias(const std::string& name) {
  static const std::map<std::string, std::string> aliases = {
      {"float64", "fp64"}, {"double", "fp64"}, {"f64", "fp64"},           {"float32", "fp32"},
      {"float", "fp32"},   {"f32", "fp32"},    {"tensorfloat32", "tf32"}, {"bfloat16", "bf16"},
      {"float16", "fp16"}, {"half", "fp16"},   {"f16", "fp16"},           {"e3m2fn", "e3m2"},
      {"e2m3fn", "e2m3"},  {"e2m1fn", "e2m1"}, {"e2m1fn_x2", "e2m1"},     {"fp4", "e2m1"},
      {"e8m0fnu", "e8m0"}, {"ue8m0", "e8m0"}};
  static const std::regex prefix(R"(^((torch|np|numpy|ml_dtypes)\.)?((float|fp|f)[468]_)?)");
  // Without "fn", ml_dtypes means the variant that has infinities.
  if (name.ends_with("float8_e4m3")) return "e4m3ieee";
  const std::string bare = std::regex_replace(name, prefix, "");
  const auto alias = aliases.find(bare);
  return alias == aliases.end() ? bare : alias->second;
}

const Names<Encoding>& encoding_suffixes() {
  static const Names<Encoding> names("format suffix", {{"ieee", Encoding::ieee},
                                                       {"fn", Encoding::fn},
                                                       {"fnuz", Encoding::fnuz},
                                                       {"finite", Encoding::finite},
                                                       {"fnu", Encoding::power}});
  return names;
}

int width(const std::ssub_match& digits, std::string_view what, int low, int high) {
  return at_place(what, [&] { return static_cast<int>(parse_integer(digits.str(), low, high)); });
}

const Format* find_standard(std::string_view name) {
  for (const auto& row : standard_formats()) {
    if (row.first == name) return &row.second;
  }
  return nullptr;
}

Format custom_float(const std::smatch& parts) {
  const int exponent_bits = width(parts[2], "exponent bits", 1, fp64.exponent_bits);
  const int fraction_bits = width(parts[3], "fraction bits", 0, fp64.fraction_bits);
  // Without a suffix, e4m3b8 has the special values of e4m3.
  const Format* standard = find_standard(parts[1].str());
  Encoding encoding = standard != nullptr ? standard->encoding : Encoding::ieee;
  if (parts[5].matched) encoding = encoding_suffixes().parse(parts[5].str());

  Format format = float_format(encoding, exponent_bits, fraction_bits);
  if (parts[4].matched) format.bias = width(parts[4], "bias", -1024, 1024);
  if (encoding == Encoding::ieee && (exponent_bits < 2 || fraction_bits < 1)) {
    throw InputError("infinity and NaN need 2 exponent bits and 1 fraction bit; add 'finite'");
  }
  if (encoding == Encoding::power && fraction_bits != 0) throw InputError("'fnu' needs m0");
  if (encoding == Encoding::fn && format.bits < 3) throw InputError("it has no number but zero");
  if (format.max_exponent() > fp64.max_exponent() ||
      format.unit_exponent() < fp64.unit_exponent()) {
    throw InputError("its range goes beyond float64's");
  }
  return format;
}

Format custom_integer(const std::smatch& parts) {
  Format format = integer_format(width(parts[2], "bits", 2, max_integer_bits));
  if (parts[1].matched) format.encoding = Encoding::unsigned_integer;
  if (parts[3].matched) format.fraction_bits = width(parts[3], "fraction bits", 0, 64);
  return format;
}

}  // namespace

Format parse_format(std::string_view name) {
  constexpr std::size_t longest = 64;
  const std::string bare = without_alias(lower(trim(name).substr(0, longest)));
  if (const Format* standard = find_standard(bare)) return *standard;

  static const std::regex floating(R"((e(\d+)m(\d+))(?:b(-?\d+))?(ieee|fn|fnuz|finite|fnu)?)");
  static const std::regex integer(R"((u)?int(\d+)(?:q(\d+))?)");
  std::smatch parts;
  const std::string place = fmt::format("format '{}'", name);
  if (std::regex_match(bare, parts, floating)) {
    return at_place(place, [&] { return custom_float(parts); });
  }
  if (std::regex_match(bare, parts, integer)) {
    return at_place(place, [&] { return custom_integer(parts); });
  }
  reject_name("format", name, standard_format_names());
}

std::string format_name(const Format& format) {
  for (const auto& row : standard_formats()) {
    if (row.second == format) return row.first;
  }
  if (format.is_integer()) {
    return fmt::format("{}int{}{}", format.encoding == Encoding::unsigned_integer ? "u" : "",
                       format.bits,
                       format.fraction_bits != 0 ? fmt::format("q{}", format.fraction_bits) : "");
  }
  std::string name = fmt::format("e{}m{}", format.exponent_bits, format.fraction_bits);
  const bool suffix = format.encoding != Encoding::ieee || find_standard(name) != nullptr;
  const Format plain = float_format(format.encoding, format.exponent_bits, format.fraction_bits);
  if (format.bias != plain.bias) name += fmt::format("b{}", format.bias);
  return suffix ? name + encoding_suffixes()[format.encoding] : name;
}

std::vector<std::string> standard_format_names() {
  std::vector<std::string> names;
  for (const auto& row : standard_formats()) names.push_back(row.first);
  return names;
}

}  // namespace lpmac
