#include "lpmac/tensor/load.hpp"

#include <algorithm>
#include <climits>
#include <map>

#include "lpmac/support/error.hpp"
#include "lpmac/support/text.hpp"
#include "lpmac/tensor/npy.hpp"
#include "lpmac/tensor/npz.hpp"
#include "lpmac/tensor/safetensors.hpp"

namespace lpmac {
namespace {

namespace fs = std::filesystem;

enum class FileKind : std::uint8_t { npy, npz, safetensors, index, folder };

struct TensorReference {
  std::string path;
  std::string member;  // what follows the colon
  FileKind kind;
};

// Paths and tensor names may both hold colons, so an extension or a folder marks the path's end.
TensorReference parse_reference(std::string_view text) {
  for (std::size_t end = 0; end < text.size();) {
    end = std::min(text.find(':', end + 1), text.size());
    const std::string path(text.substr(0, end));
    const std::string member(text.substr(std::min(end + 1, text.size())));
    const std::string name = lower(path);
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) return {path, member, FileKind::folder};
    if (name.ends_with(".npy")) return {path, member, FileKind::npy};
    if (name.ends_with(".npz")) return {path, member, FileKind::npz};
    if (name.ends_with(".safetensors")) return {path, member, FileKind::safetensors};
    if (name.ends_with(".index.json")) return {path, member, FileKind::index};
    if (end > PATH_MAX) break;
  }
  throw InputError(
      "'{}' is no tensor; give FILE.npy, FILE.npz:NAME, FILE.safetensors:NAME or "
      "CHECKPOINT_FOLDER:NAME",
      text);
}

// Hidden files, such as those that macOS adds, are left out.
std::vector<fs::path> files_ending(const fs::path& folder, std::string_view ending) {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
    const std::string name = lower(file.path().filename().string());
    if (name.ends_with(ending) && !name.starts_with('.')) found.push_back(file.path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

// The named tensors of an archive or a checkpoint.
class TensorSet {
 public:
  explicit TensorSet(TensorReference reference) : reference_(std::move(reference)) {
    const fs::path path = reference_.path;
    if (reference_.kind == FileKind::npz) {
      for (const std::string& name : npz_.emplace(path).names()) files_[name] = path;
    } else if (reference_.kind == FileKind::index) {
      add_index(path);
    } else if (reference_.kind == FileKind::safetensors) {
      add_shard(path);
    } else if (const auto indexes = files_ending(path, ".safetensors.index.json");
               !indexes.empty()) {
      for (const fs::path& index : indexes) add_index(index);
    } else {
      for (const fs::path& file : files_ending(path, ".safetensors")) add_shard(file);
    }
    if (files_.empty()) throw InputError("{} holds no tensors", reference_.path);
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> names;
    for (const auto& row : files_) names.push_back(row.first);
    return names;
  }

  // The name that the reference gives, or the only one.
  [[nodiscard]] std::string chosen_name() const {
    if (!reference_.member.empty()) return reference_.member;
    if (files_.size() == 1) return files_.begin()->first;
    throw InputError("{0} holds {1} tensors; name one, as in {0}:{2}; choose from: {3}",
                     reference_.path, files_.size(), files_.begin()->first, short_list(names()));
  }

  Tensor tensor(const std::string& name) {
    if (files_.contains(name))
      return npz_ ? npz_->tensor(name, {}) : shard(files_[name]).tensor(name);
    const std::size_t colon = name.rfind(':');
    if (npz_ && files_.contains(name.substr(0, colon))) {
      return npz_->tensor(name.substr(0, colon), parse_format(name.substr(colon + 1)));
    }
    throw InputError("{}: unknown tensor '{}'; choose from: {}", reference_.path, name,
                     short_list(by_likeness(name, names())));
  }

  std::optional<Tensor> find(const std::string& name) {
    return files_.contains(name) ? std::optional(tensor(name)) : std::nullopt;
  }

 private:
  void add(const std::string& name, const fs::path& file) {
    const auto entry = files_.emplace(name, file);
    if (entry.second) return;
    throw InputError("{} and {} both hold '{}'; name one file in place of the folder",
                     entry.first->second.string(), file.string(), name);
  }

  void add_shard(const fs::path& path) {
    for (const std::string& name : shard(path).names()) add(name, path);
  }

  void add_index(const fs::path& path) {
    const std::string text = read_text_file(path);
    for (const auto& row : at_place(path.string(), [&] { return parse_shard_index(text); })) {
      add(row.first, path.parent_path() / row.second);
    }
  }

  // Opened on first use, so only the shards that are needed must be there.
  const Safetensors& shard(const fs::path& path) {
    return shards_.try_emplace(path, path).first->second;
  }

  TensorReference reference_;
  std::map<std::string, fs::path> files_;  // by tensor
  std::map<fs::path, Safetensors> shards_;
  std::optional<Npz> npz_;
};

Tensor load_npy(const TensorReference& reference) {
  if (reference.member.empty()) return read_npy(reference.path);
  return read_npy(reference.path, parse_format(reference.member));
}

}  // namespace

GivenOperand GivenOperand::transposed() const {
  GivenOperand result = *this;
  result.values = values.transposed();
  if (scales) result.scales = scales->transposed();
  if (zero_points) result.zero_points = zero_points->transposed();
  return result;
}

Tensor load_tensor(std::string_view reference) {
  const TensorReference parsed = parse_reference(reference);
  if (parsed.kind == FileKind::npy) return load_npy(parsed);
  TensorSet set(parsed);
  return set.tensor(set.chosen_name());
}

std::vector<std::pair<std::string, Tensor>> load_tensors(std::string_view reference) {
  const TensorReference parsed = parse_reference(reference);
  if (parsed.kind == FileKind::npy) return {{parsed.path, load_npy(parsed)}};
  TensorSet set(parsed);
  const std::string& only = parsed.member;
  std::vector<std::pair<std::string, Tensor>> tensors;
  for (const std::string& name : only.empty() ? set.names() : std::vector{only}) {
    tensors.emplace_back(only.empty() ? name : reference, set.tensor(name));
  }
  return tensors;
}

GivenOperand load_operand(std::string_view reference) {
  const TensorReference parsed = parse_reference(reference);
  if (parsed.kind == FileKind::npy) return {load_npy(parsed)};
  TensorSet set(parsed);
  const std::string name = set.chosen_name();

  // Despite its name, DeepSeek's weight_scale_inv is a multiplier like weight_scale.
  GivenOperand operand{set.tensor(name), set.find(name + "_scale_inv")};
  if (!operand.scales) operand.scales = set.find(name + "_scale");
  if (!operand.scales) return operand;
  operand.zero_points = set.find(name + "_zero_point");
  if (const auto second = set.find(name + "_scale_2")) {
    if (second->size() != 1) throw InputError("{}_scale_2 must hold one value", reference);
    operand.tensor_scale = static_cast<float>(second->at(0, 0));
    // NVFP4 checkpoints keep two elements in each byte.
    if (operand.values.format() == parse_format("uint8")) {
      operand.values = operand.values.nibbles(parse_format("e2m1"));
    }
  }
  return operand;
}

}  // namespace lpmac
