#include "lpmac/support/cache.hpp"

#include <sys/file.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/nil_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "lpmac/support/error.hpp"

namespace lpmac {
namespace {

std::filesystem::path cache_root() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return std::filesystem::absolute(cache) / "lpmac";
  const char* home = std::getenv("HOME");
  if (home == nullptr) throw ToolError("there is no place for the cache; set XDG_CACHE_HOME");
  return std::filesystem::absolute(home) / ".cache" / "lpmac";
}

std::filesystem::path new_folder(const std::filesystem::path& parent) {
  std::string name = (std::filesystem::absolute(parent) / "lpmac-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) {
    throw ToolError("cannot make a folder in {}: {}", parent.string(),
                    std::generic_category().message(errno));
  }
  return name;
}

}  // namespace

ScratchFolder::ScratchFolder(const std::filesystem::path& parent) : Temporary(new_folder(parent)) {}

std::filesystem::path cached_folder(std::string_view kind, std::string_view key,
                                    const std::function<void(const std::filesystem::path&)>& fill) {
  namespace uuids = boost::uuids;
  const std::filesystem::path shelf = cache_root() / kind;
  std::filesystem::path entry =
      shelf / to_string(uuids::name_generator_sha1(uuids::nil_uuid())(key.data(), key.size()));
  std::error_code ignored;
  if (std::filesystem::exists(entry, ignored)) return entry;

  std::filesystem::create_directories(shelf, ignored);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock(
      std::fopen((entry.string() + ".lock").c_str(), "we"), std::fclose);
  if (!lock) {
    throw ToolError(
        "cannot write the cache in {}; set XDG_CACHE_HOME to a folder that you can write",
        shelf.string());
  }
  // The lock only saves work. Where a file system has none, the first rename wins.
  flock(fileno(lock.get()), LOCK_EX);
  if (std::filesystem::exists(entry)) return entry;
  const ScratchFolder draft(shelf);
  fill(draft.path());
  ignored = draft.keep_as(entry);
  return entry;
}

}  // namespace lpmac
