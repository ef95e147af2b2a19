// NumPy's .npz archives, compressed or not.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lpmac/tensor/tensor.hpp"

struct zip;

namespace lpmac {

class Npz {
 public:
  explicit Npz(const std::filesystem::path& path);

  [[nodiscard]] std::vector<std::string> names() const;
  // One of names(), read into memory. `raw_format` is as for an npy file.
  [[nodiscard]] Tensor tensor(const std::string& name,
                              const std::optional<Format>& raw_format) const;

 private:
  std::filesystem::path path_;
  std::shared_ptr<zip> archive_;
};

}  // namespace lpmac
