#include "lpmac/tensor/safetensors.hpp"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <ostream>

#include "lpmac/formats/number.hpp"
#include "lpmac/support/error.hpp"
#include "lpmac/support/text.hpp"

namespace lpmac {
namespace {

constexpr std::size_t max_safetensors_header = 100'000'000;  // the format's own limit
constexpr const char* metadata_key = "__metadata__";

Storage safetensors_storage(const std::string& dtype) {
  static const std::map<std::string, std::pair<std::string, int>> dtypes = {
      {"F64", {"fp64", 64}},
      {"F32", {"fp32", 32}},
      {"F16", {"fp16", 16}},
      {"BF16", {"bf16", 16}},
      {"F8_E4M3", {"e4m3", 8}},
      {"F8_E5M2", {"e5m2", 8}},
      {"F8_E4M3FNUZ", {"e4m3fnuz", 8}},
      {"F8_E5M2FNUZ", {"e5m2fnuz", 8}},
      {"F8_E8M0", {"e8m0", 8}},
      {"F4", {"e2m1", 4}},
      {"BOOL", {"uint8", 8}},
      {"I8", {"int8", 8}},
      {"U8", {"uint8", 8}},
      {"I16", {"int16", 16}},
      {"U16", {"uint16", 16}},
      {"I32", {"int32", 32}},
      {"U32", {"uint32", 32}},
      {"I64", {"int53", 64}},
      {"U64", {"uint53", 64}}};
  const auto row = dtypes.find(dtype);
  if (row == dtypes.end()) throw InputError("the dtype {} is not supported", dtype);
  return {parse_format(row->second.first), row->second.second};
}

// A list or an object takes a hundred times the memory of the character that opens it.
nlohmann::json parse_bounded(std::string_view text) {
  constexpr std::ptrdiff_t most_tensors = 1'000'000;
  const auto opens = [](char c) { return c == '{' || c == '['; };
  if (std::count_if(text.begin(), text.end(), opens) > 3 * most_tensors + 2) {
    throw InputError("its header is past the limit of {} tensors", most_tensors);
  }
  return nlohmann::json::parse(text);
}

Shape whole_numbers(const nlohmann::json& list) {
  const auto whole = [](const nlohmann::json& number) { return number.is_number_unsigned(); };
  if (!std::all_of(list.begin(), list.end(), whole)) {
    throw InputError("its header has a shape or offset that is no whole number");
  }
  return list.get<Shape>();
}

template <class Word>
void append_words(std::string& bytes, const std::vector<double>& values) {
  for (const double value : values) {
    const auto word = static_cast<Word>(value);
    bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
}

}  // namespace

Safetensors::Safetensors(const std::filesystem::path& path) : Safetensors(path, open_file(path)) {}

Safetensors::Safetensors(std::filesystem::path path, ByteSource file)
    : path_(std::move(path)), file_(std::move(file)) {
  at_place(path_.string(), [&] {
    try {
      read_header();
    } catch (const nlohmann::json::exception& error) {
      throw InputError("its header is not that of a safetensors file ({})", error.what());
    }
  });
}

void Safetensors::read_header() {
  std::uint64_t length = 0;
  if (file_.size <= sizeof length) throw InputError("truncated before its header");
  const SharedBytes start = file_.read({0, sizeof length + 1});
  if (start.bytes.starts_with("version h")) {
    throw InputError("this is a Git LFS pointer; fetch the file with git lfs pull");
  }
  if (!start.bytes.ends_with('{')) throw InputError("not a safetensors file");
  std::memcpy(&length, start.bytes.data(), sizeof length);
  if (length > max_safetensors_header) {
    throw InputError("its header is past the limit of {} bytes", max_safetensors_header);
  }
  if (length > file_.size - sizeof length) throw InputError("truncated within its header");

  const Range data{sizeof length + length, file_.size};
  const nlohmann::json header = parse_bounded(file_.read({sizeof length, data.begin}).bytes);
  for (const auto& item : header.items()) {
    if (item.key() == metadata_key) {
      if (!item.value().is_null()) metadata_ = item.value().get<Metadata>();
      continue;
    }
    const Shape offsets = whole_numbers(item.value().at("data_offsets"));
    if (offsets.size() != 2 || offsets[0] > offsets[1]) {
      throw InputError("tensor '{}' has bad data_offsets", item.key());
    }
    if (offsets[1] > data.size()) {
      throw InputError("truncated: tensor '{}' ends at byte {} of the data, and there are {}",
                       item.key(), offsets[1], data.size());
    }
    entries_[item.key()] = {item.value().at("dtype"),
                            whole_numbers(item.value().at("shape")),
                            {data.begin + offsets[0], data.begin + offsets[1]}};
  }
}

std::vector<std::string> Safetensors::names() const {
  std::vector<std::string> names;
  for (const auto& entry : entries_) names.push_back(entry.first);
  return names;
}

Tensor Safetensors::tensor(const std::string& name) const {
  if (!contains(name)) at_place(path_.string(), [&] { reject_name("tensor", name, names()); });
  const Entry& entry = entries_.at(name);
  return at_place(fmt::format("{}:{}", path_.string(), name), [&] {
    return Tensor(file_.read(entry.bytes), safetensors_storage(entry.dtype), entry.shape);
  });
}

Metadata parse_shard_index(std::string_view text) {
  try {
    return parse_bounded(text).at("weight_map").get<Metadata>();
  } catch (const nlohmann::json::exception& error) {
    throw InputError("not the index of a checkpoint, with a weight_map ({})", error.what());
  }
}

void write_safetensors(const std::filesystem::path& path, const std::vector<NamedValues>& tensors,
                       const Metadata& metadata) {
  nlohmann::json header = {{metadata_key, metadata}};
  std::string data;
  for (const NamedValues& tensor : tensors) {
    const bool single = std::all_of(tensor.values.begin(), tensor.values.end(), [](double value) {
      return same_bits(static_cast<float>(value), value);
    });
    const std::size_t begin = data.size();
    (single ? append_words<float> : append_words<double>)(data, tensor.values);
    header[tensor.name] = {{"dtype", single ? "F32" : "F64"},
                           {"shape", tensor.shape},
                           {"data_offsets", {begin, data.size()}}};
  }
  std::string text = header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  text.resize(round_up(text.size(), 8), ' ');
  const std::uint64_t length = text.size();
  write_atomically(path, [&](std::ostream& out) {
    out.write(reinterpret_cast<const char*>(&length), sizeof length);
    out << text << data;
  });
}

}  // namespace lpmac
