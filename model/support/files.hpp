// Reading users' files, and writing outputs so that no half-written file is ever seen.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

namespace lpmac {

// Read-only bytes, and whatever keeps them alive.
struct SharedBytes {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

// Throws InputError, naming the path, if it is no readable file.
SharedBytes map_file(const std::filesystem::path& path);

// Writes beside `path` and renames, so that `path` holds its old content or all of the new.
void write_atomically(const std::filesystem::path& path,
                      const std::function<void(std::ostream&)>& write);
void write_atomically(const std::filesystem::path& path, std::string_view content);

}  // namespace lpmac
