// safetensors files, and the index of a checkpoint that has several.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "lpmac/tensor/tensor.hpp"

namespace lpmac {

using Metadata = std::map<std::string, std::string>;

// A tensor's bytes are read only when its values are, so the file may be larger than memory.
class Safetensors {
 public:
  explicit Safetensors(const std::filesystem::path& path);
  Safetensors(std::filesystem::path path, ByteSource file);

  [[nodiscard]] const Metadata& metadata() const { return metadata_; }
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool contains(const std::string& name) const { return entries_.contains(name); }
  [[nodiscard]] Tensor tensor(const std::string& name) const;

 private:
  struct Entry {
    std::string dtype;
    Shape shape;
    Range bytes;  // in the file
  };

  void read_header();

  std::filesystem::path path_;
  ByteSource file_;
  Metadata metadata_;
  std::map<std::string, Entry> entries_;
};

// From the text of a model.safetensors.index.json: the file that holds each tensor.
Metadata parse_shard_index(std::string_view text);

struct NamedValues {
  std::string name;
  Shape shape;
  std::vector<double> values;
};

// Each tensor is stored as F32 if that holds its values exactly, else as F64.
void write_safetensors(const std::filesystem::path& path, const std::vector<NamedValues>& tensors,
                       const Metadata& metadata);

}  // namespace lpmac
