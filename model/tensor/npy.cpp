#include "lpmac/tensor/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ostream>
#include <regex>

#include "lpmac/formats/number.hpp"
#include "lpmac/support/error.hpp"
#include "lpmac/support/text.hpp"

namespace lpmac {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t max_npy_header = 4096;

// The first group of `pattern`, matched after the dictionary key `name`.
std::string header_field(const std::string& header, std::string_view name,
                         std::string_view pattern) {
  std::smatch match;
  if (!std::regex_search(header, match,
                         std::regex(fmt::format(R"(['"]{}['"]\s*:\s*{})", name, pattern)))) {
    throw InputError("the header has no plain '{}'; save an array of numbers with numpy.save",
                     name);
  }
  return match[1];
}

Storage npy_storage(const std::string& descr, const std::optional<Format>& raw_format) {
  std::smatch parts;
  if (!std::regex_match(descr, parts, std::regex("([<>|=]?)([fiubV])([1248])"))) {
    throw InputError("the dtype '{}' is not supported; save real numbers", descr);
  }
  const char kind = parts[2].str().front();
  const int bits = 8 * std::stoi(parts[3]);
  const auto storage = [&](const Format& format) { return Storage{format, bits, parts[1] == ">"}; };
  if (raw_format) {
    if (round_up(raw_format->bits, 8) != static_cast<std::size_t>(bits)) {
      throw InputError("elements of dtype '{}' cannot be {} codes", descr,
                       format_name(*raw_format));
    }
    return storage(*raw_format);
  }
  if (kind == 'f') return storage(parse_format(bits == 8 ? "e5m2" : fmt::format("fp{}", bits)));
  if (kind == 'V' && bits == 16) return storage(parse_format("bf16"));
  if (kind == 'V') {
    throw InputError(
        "the dtype '{}' does not say what its bytes are; name the format, as in "
        "FILE.npy:e4m3",
        descr);
  }
  return storage(parse_format(
      fmt::format("{}int{}", kind == 'i' ? "" : "u", std::min(bits, max_integer_bits))));
}

Tensor parse_npy(const SharedBytes& file, const std::optional<Format>& raw_format) {
  const std::string_view bytes = file.bytes;
  if (!npy_magic.starts_with(bytes.substr(0, npy_magic.size()))) {
    throw InputError("not an npy file; save it with numpy.save");
  }
  // The magic string, two bytes of version, and the header's length.
  constexpr std::size_t length_offset = 8;
  if (bytes.size() < length_offset + 4) throw InputError("truncated before its header");
  const int version = static_cast<unsigned char>(bytes[npy_magic.size()]);
  if (version < 1 || version > 3) throw InputError("npy version {} is not supported", version);
  const std::size_t start = length_offset + (version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, bytes.data() + length_offset, start - length_offset);
  if (length > bytes.size() - start) throw InputError("truncated within its header");
  if (length > max_npy_header) {
    throw InputError("its header is past the limit of {} bytes", max_npy_header);
  }

  const std::string header(bytes.substr(start, length));
  Shape shape;
  for (const std::string& size : split(header_field(header, "shape", R"(\(([^)]*)\))"), ',')) {
    if (!size.empty()) shape.push_back(parse_integer(size, 0, INT64_MAX));
  }
  const bool fortran = header_field(header, "fortran_order", "(True|False)") == "True";
  if (fortran) std::reverse(shape.begin(), shape.end());
  const Tensor tensor({bytes.substr(start + length), file.owner},
                      npy_storage(header_field(header, "descr", R"(['"]([^'"]*))"), raw_format),
                      shape);
  return fortran ? tensor.transposed() : tensor;
}

}  // namespace

Tensor read_npy(const std::filesystem::path& path, const std::optional<Format>& raw_format) {
  const SharedBytes file = map_file(path);
  return at_place(path.string(), [&] { return parse_npy(file, raw_format); });
}

std::size_t write_npy(const std::filesystem::path& path, const Shape& shape,
                      std::span<const double> values) {
  std::string header = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{}), }}",
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  constexpr std::size_t preamble = 10;
  header.resize(round_up(preamble + header.size() + 1, 64) - preamble, ' ');
  header.back() = '\n';

  std::size_t rounded = 0;
  write_atomically(path, [&](std::ostream& out) {
    out << npy_magic << '\1' << '\0' << static_cast<char>(header.size() % 256)
        << static_cast<char>(header.size() / 256) << header;
    constexpr std::size_t chunk = 1 << 16;
    std::vector<float> singles;
    for (std::size_t first = 0; first < values.size(); first += chunk) {
      singles.clear();
      for (const double value : values.subspan(first, std::min(chunk, values.size() - first))) {
        singles.push_back(static_cast<float>(value));
        rounded += same_bits(singles.back(), value) ? 0 : 1;
      }
      out.write(reinterpret_cast<const char*>(singles.data()), std::ssize(singles) * 4);
    }
  });
  return rounded;
}

}  // namespace lpmac
