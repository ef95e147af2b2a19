#include "lpmac/support/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "lpmac/support/error.hpp"

namespace lpmac {
namespace {

// Infinite for a file that is missing or says "max".
double number_in_file(const std::filesystem::path& path) {
  double number = 0;
  return std::ifstream(path) >> number ? number : INFINITY;
}

// Containers and Slurm limit memory through a control group, or through one above it.
double control_group_limit() {
  double limit = INFINITY;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::/");
    if (!unified && line.find(":memory:/") == std::string::npos) continue;
    const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.find('/') + 1);;
         group = group.parent_path()) {
      limit = std::min(
          limit, number_in_file(root / group / (unified ? "memory.max" : "memory.limit_in_bytes")));
      if (!group.has_relative_path()) break;
    }
  }
  return limit;
}

}  // namespace

double usable_memory() {
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  rlimit address_space{};
  rlimit data{};
  getrlimit(RLIMIT_AS, &address_space);
  getrlimit(RLIMIT_DATA, &data);
  const double mapped = page * number_in_file("/proc/self/statm");
  return std::min({page * static_cast<double>(sysconf(_SC_PHYS_PAGES)), control_group_limit(),
                   static_cast<double>(address_space.rlim_cur) - (std::isinf(mapped) ? 0 : mapped),
                   static_cast<double>(data.rlim_cur)});
}

void require_memory(double bytes, std::string_view job, std::string_view way_out) {
  constexpr double never_refused = 64e6;  // small jobs are many, and asking takes time
  if (bytes <= never_refused) return;
  const double usable = usable_memory();
  if (bytes <= usable) return;
  throw InputError("{} needs about {:.1f} GB of memory, and the limit here is {:.1f} GB; {}", job,
                   bytes / 1e9, usable / 1e9, way_out);
}

}  // namespace lpmac
