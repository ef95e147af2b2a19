// safetensors files.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "lpmac/tensor/tensor.hpp"

namespace lpmac {

using Metadata = std::map<std::string, std::string>;

// A mapped file. A tensor's bytes are read only when its values are.
class Safetensors {
 public:
  explicit Safetensors(const std::filesystem::path& path);

  [[nodiscard]] const Metadata& metadata() const { return metadata_; }
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool contains(const std::string& name) const { return entries_.contains(name); }
  [[nodiscard]] Tensor tensor(const std::string& name) const;

 private:
  struct Entry {
    std::string dtype;
    Shape shape;
    std::string_view bytes;
  };

  void read_header();

  std::filesystem::path path_;
  SharedBytes file_;
  Metadata metadata_;
  std::map<std::string, Entry> entries_;
};

struct NamedValues {
  std::string name;
  Shape shape;
  std::vector<double> values;
};

// Each tensor is stored as F32 if that holds its values exactly, else as F64.
void write_safetensors(const std::filesystem::path& path, const std::vector<NamedValues>& tensors,
                       const Metadata& metadata);

}  // namespace lpmac
