// What the tests of sweeps, searches, costs and reports share.
#pragma once

#include <gmock/gmock.h>

#include <regex>

#include "lpmac/support/text.hpp"
#include "support/environment.hpp"
#include "support/program.hpp"

namespace lpmac::tb::sweeps {

using Json = nlohmann::json;
using testing::HasSubstr;
using testing::Not;

// `text` has no word with a space in it; `more` may.
inline Words words(const std::string& text, const Words& more = {}) {
  Words all = split(text, ' ');
  std::erase(all, "");
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

// How many tasks of a stage the program says that it computed.
inline int computed(const Outcome& outcome, const std::string& stage) {
  std::smatch match;
  const bool found = std::regex_search(outcome.err, match, std::regex(stage + ": \\d+/(\\d+) in"));
  return found ? std::stoi(match.str(1)) : 0;
}

inline Json column(const Json& rows, const std::string& name) {
  Json cells = Json::array();
  for (const Json& row : rows) cells.push_back(row.value(name, Json()));
  return cells;
}

class SweepFolder : public testing::Test {
 protected:
  [[nodiscard]] Words command(const std::string& options, Words more = {}) const {
    more.insert(more.end(), {"--out", folder});
    return words("sweep " + options, more);
  }

  // NOLINTNEXTLINE(*-nodiscard)
  Outcome sweep(const std::string& options, const Words& more = {}) const {
    Outcome outcome = run_lpmac(command(options, more));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome;
  }

  [[nodiscard]] Json points(const std::string& options, const Words& more = {}) const {
    return run_json(command(options, more))["points"];
  }

  [[nodiscard]] std::string table() const { return read_text(folder + "/results.csv"); }

  Scratch scratch;
  std::string folder = scratch.path("out");
};

}  // namespace lpmac::tb::sweeps
