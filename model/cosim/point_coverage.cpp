#include "lpmac/cosim/point_coverage.hpp"

#include <map>

#include "lpmac/support/files.hpp"
#include "lpmac/support/text.hpp"

namespace lpmac {

// A line of the file is C '\1key\2value\1key\2value...' count.
PointCoverage read_point_coverage(const std::filesystem::path& path) {
  std::map<std::string, bool> lines;
  std::map<std::string, bool> toggles;
  for (const std::string& line : split(map_file(path).bytes, '\n')) {
    if (!line.starts_with("C '")) continue;
    std::vector<std::string> fields = split(line.substr(0, line.rfind('\'')), '\1');
    std::erase_if(fields, [](const std::string& field) {
      return field.starts_with("h\2") || field.starts_with("page\2");  // they name the instance
    });
    auto& points = line.find("\2v_toggle") == std::string::npos ? lines : toggles;
    points[join(fields, " ")] |= !line.ends_with("' 0");
  }
  const auto count = [](const std::map<std::string, bool>& points) {
    PointCount total{0, points.size()};
    for (const auto& point : points) total.hit += point.second ? 1 : 0;
    return total;
  };
  return {count(lines), count(toggles)};
}

}  // namespace lpmac
