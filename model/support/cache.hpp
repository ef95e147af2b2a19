// The cache of tools' results, in $XDG_CACHE_HOME/lpmac or ~/.cache/lpmac. It is safe to delete.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "lpmac/support/interrupt.hpp"

namespace lpmac {

// A new, empty folder in `parent`, removed with this object.
class ScratchFolder : public Temporary {
 public:
  explicit ScratchFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());
};

// The folder that `fill` made for `key`, which must hold everything that the result depends on.
// Of several processes or threads that ask at once, one fills it and the others wait. A folder is
// never seen half filled.
std::filesystem::path cached_folder(std::string_view kind, std::string_view key,
                                    const std::function<void(const std::filesystem::path&)>& fill);

}  // namespace lpmac
