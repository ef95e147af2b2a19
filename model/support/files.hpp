// Reading users' files, and writing outputs so that no half-written file is ever seen.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lpmac/support/interrupt.hpp"
#include "lpmac/support/range.hpp"

namespace lpmac {

// Read-only bytes, and whatever keeps them alive.
struct SharedBytes {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

// A file of which only the parts in use take memory or address space.
struct ByteSource {
  std::size_t size = 0;
  std::function<SharedBytes(Range)> read;  // within the size
};

// These throw InputError, naming the path, if it is no readable file.
ByteSource open_file(const std::filesystem::path& path);
SharedBytes map_file(const std::filesystem::path& path);
// For designs, traces and the like, which may also come from a pipe. At most 32 MiB.
std::string read_text_file(const std::filesystem::path& path);

// An output that is written at path(), beside its target, and takes the target's place when done.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& target);

  [[nodiscard]] const std::filesystem::path& path() const {
    return file_ ? file_->path() : target_;
  }
  void commit() const;

 private:
  std::filesystem::path target_;
  std::optional<Temporary> file_;
};

// Writes straight to `path`; messages name `shown`.
void write_file(const std::filesystem::path& path, const std::filesystem::path& shown,
                const std::function<void(std::ostream&)>& write);

// Through a Draft, so that `path` holds its old content or all of the new.
void write_atomically(const std::filesystem::path& path,
                      const std::function<void(std::ostream&)>& write);
void write_atomically(const std::filesystem::path& path, std::string_view content);

}  // namespace lpmac
