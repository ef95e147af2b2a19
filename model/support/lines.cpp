#include "lpmac/support/lines.hpp"

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>

#include "lpmac/support/error.hpp"

namespace lpmac {

std::vector<std::string> text_lines(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw InputError("the file is binary or UTF-16; save it as UTF-8 text");
  }
  constexpr std::ptrdiff_t most_lines = 1'000'000;
  if (std::max(std::count(text.begin(), text.end(), '\n'),
               std::count(text.begin(), text.end(), '\r')) > most_lines) {
    throw InputError("the file is past the limit of {} lines", most_lines);
  }
  std::string plain(text);
  boost::erase_all(plain, "\uFEFF");
  boost::replace_all(plain, "\u00A0", " ");
  boost::replace_all(plain, "\r\n", "\n");
  std::vector<std::string> lines;
  boost::split(lines, plain, [](char c) { return c == '\n' || c == '\r'; });
  constexpr std::size_t longest_line = 65536;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].size() <= longest_line) continue;
    throw InputError("line {} is past the limit of {} bytes", i + 1, longest_line);
  }
  return lines;
}

}  // namespace lpmac
