#include "lpmac/support/lines.hpp"

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>

#include "lpmac/support/error.hpp"

namespace lpmac {

std::vector<std::string> text_lines(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw InputError("the file is binary or UTF-16; save it as UTF-8 text");
  }
  std::string plain(text);
  boost::erase_all(plain, "\uFEFF");
  boost::replace_all(plain, "\u00A0", " ");
  boost::replace_all(plain, "\r\n", "\n");
  std::vector<std::string> lines;
  boost::split(lines, plain, [](char c) { return c == '\n' || c == '\r'; });
  return lines;
}

}  // namespace lpmac
