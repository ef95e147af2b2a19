// The cache of tools' results, in $XDG_CACHE_HOME/lpmac or ~/.cache/lpmac. It is safe to delete.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

namespace lpmac {

// A new, empty folder in `parent`, removed with this object.
class ScratchFolder {
 public:
  explicit ScratchFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// The folder that `fill` made for `key`, which must hold everything that the result depends on.
// Of several processes or threads that ask at once, one fills it and the others wait. A folder is
// never seen half filled.
std::filesystem::path cached_folder(std::string_view kind, std::string_view key,
                                    const std::function<void(const std::filesystem::path&)>& fill);

}  // namespace lpmac
