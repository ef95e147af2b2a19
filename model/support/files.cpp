#include "lpmac/support/files.hpp"

#include <unistd.h>

#include <boost/iostreams/device/mapped_file.hpp>
#include <cerrno>
#include <fstream>
#include <random>

#include "lpmac/support/error.hpp"

namespace lpmac {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

void write_stream(const std::filesystem::path& path, const std::filesystem::path& shown,
                  const std::function<void(std::ostream&)>& write) {
  std::ofstream out(path, std::ios::binary);
  if (!out) throw InputError("cannot write {}: {}", shown.string(), last_error());
  write(out);
  out.close();
  if (!out) throw ToolError("cannot write {}: {}", shown.string(), last_error());
}

}  // namespace

SharedBytes map_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError("cannot read {}: {}", path.string(), error.message());
  if (size == 0) return {};
  try {
    auto file = std::make_shared<boost::iostreams::mapped_file_source>(path.string());
    return {{file->data(), file->size()}, file};
  } catch (const std::ios_base::failure& failure) {
    throw InputError("cannot read {}: {}", path.string(), failure.what());
  }
}

void write_atomically(const std::filesystem::path& path,
                      const std::function<void(std::ostream&)>& write) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  // A rename would replace a device, a pipe or a link instead of writing to it.
  if (fs::exists(status) && !fs::is_regular_file(status)) return write_stream(path, path, write);
  const fs::path target = fs::exists(status) ? fs::canonical(path) : path;

  // The name is random because machines that share a folder may share process numbers.
  const fs::path draft =
      target.parent_path() / fmt::format(".lpmac-{}-{:08x}", getpid(), std::random_device()());
  try {
    write_stream(draft, path, write);
    fs::rename(draft, target);
  } catch (...) {
    fs::remove(draft, ignored);
    throw;
  }
}

void write_atomically(const std::filesystem::path& path, std::string_view content) {
  write_atomically(path, [&](std::ostream& out) { out << content; });
}

}  // namespace lpmac
