// The lines of a text file as editors and spreadsheets save it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lpmac {

// `text` is UTF-8. Lines may end in LF, CRLF or CR. A byte-order mark is dropped, and no-break
// spaces become spaces. Throws InputError for UTF-16 or binary data.
std::vector<std::string> text_lines(std::string_view text);

}  // namespace lpmac
