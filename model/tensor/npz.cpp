#include "lpmac/tensor/npz.hpp"

#include <zip.h>

#include "lpmac/support/error.hpp"
#include "lpmac/support/memory.hpp"
#include "lpmac/tensor/npy.hpp"

namespace lpmac {
namespace {

constexpr std::string_view member_ending = ".npy";

SharedBytes read_member(zip_t* archive, const std::string& name) {
  zip_stat_t stat;
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
      zip_fopen(archive, name.c_str(), 0), zip_fclose);
  if (!member || zip_stat(archive, name.c_str(), 0, &stat) != 0) {
    throw InputError("{}", zip_strerror(archive));
  }
  require_memory(static_cast<double>(stat.size), "unpacking it",
                 "save it as npy or safetensors, which are read in place");
  // Asking for a byte more reaches the end, where the checksum is compared. A vector would touch
  // all the memory that a damaged size claims.
  const std::shared_ptr<char[]> bytes(new char[stat.size + 1]);
  const zip_int64_t count = zip_fread(member.get(), bytes.get(), stat.size);
  if (count != static_cast<zip_int64_t>(stat.size) ||
      zip_fread(member.get(), bytes.get() + stat.size, 1) != 0) {
    throw InputError("the archive is damaged ({})", zip_file_strerror(member.get()));
  }
  return {{bytes.get(), stat.size}, bytes};
}

}  // namespace

Npz::Npz(const std::filesystem::path& path) : path_(path) {
  open_file(path);  // refuses a file that cannot be read, with the cause
  zip_t* archive = zip_open(path.c_str(), ZIP_RDONLY, nullptr);
  if (archive == nullptr) {
    throw InputError("{}: truncated, or not an npz file; save it with numpy.savez", path.string());
  }
  archive_.reset(archive, zip_discard);
}

std::vector<std::string> Npz::names() const {
  std::vector<std::string> names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    const char* entry = zip_get_name(archive_.get(), i, 0);
    const std::string_view name = entry != nullptr ? entry : "";
    if (!name.ends_with(member_ending)) continue;
    names.emplace_back(name.substr(0, name.size() - member_ending.size()));
  }
  return names;
}

Tensor Npz::tensor(const std::string& name, const std::optional<Format>& raw_format) const {
  return at_place(fmt::format("{}:{}", path_.string(), name), [&] {
    return parse_npy(read_member(archive_.get(), name + std::string(member_ending)), raw_format);
  });
}

}  // namespace lpmac
