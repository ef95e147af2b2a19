#include <algorithm>

#include "lpmac/cli/commands.hpp"
#include "lpmac/cli/common.hpp"
#include "lpmac/cli/sweep_file.hpp"
#include "lpmac/cli/sweep_options.hpp"
#include "lpmac/report/sweep_files.hpp"
#include "lpmac/support/error.hpp"

namespace lpmac::cli {
namespace {

// Those that define the sweep, and so may stand in a file.
Options sweep_definition() {
  return study_options() +
         Options{
             {"vary", "KEY=VALUES",
              "an axis, such as 8..23, 8..24:4, 32..512:x2 or x,y; KEY is a design key, design, "
              "gemm, m, n, k, trace, data or seed",
              true},
             {"tie", "KEY,KEY", "move these axes in step, instead of crossing them", true},
             {"random", "N", "take N points of the grid at random"},
             {"random-seed", "S", "the seed of that choice"},
             {"timing-only", "", "simulate time and traffic, and compute no values"},
             {"synth", "", "synthesise each unit, instead of estimating its cost"},
             {"liberty", "FILE", "the cell library for --synth"},
             {"area-budget", "MM2", "also time each point with as many arrays as fit this area"},
             {"max-error", "X", "an error budget, for the finding and the chart"},
             {"chips", "NAME,NAME", "presets to mark on the Pareto front, or none"},
             {"title", "TEXT", "the report's title"}};
}

std::vector<std::size_t> shard_from(const Arguments& arguments, const Sweep& sweep) {
  const std::string text = arguments.text_or("shard", "1/1");
  return at_place("--shard", [&] {
    const std::vector<std::string> parts = split(text, '/');
    if (parts.size() != 2) throw InputError("'{}' is not I/N, such as 1/8", text);
    return sweep.shard(static_cast<std::size_t>(parse_integer(parts[0], 0, INT32_MAX)),
                       static_cast<std::size_t>(parse_integer(parts[1], 1, INT32_MAX)));
  });
}

int run_sweep(const Arguments& arguments) {
  const std::filesystem::path folder = arguments.text("out");
  const Sweep sweep(read_sweep(arguments, sweep_definition()));
  compute_with_progress(sweep, folder, shard_from(arguments, sweep));
  const SweepResults results(sweep, folder);
  write_sweep(results, folder,
              command_line("sweep", arguments, sweep_definition() + Options{{"out", "DIR", ""}}));

  const Overview& overview = results.overview();
  const auto invalid = [](const OverviewPoint& point) { return !point.reason.empty(); };
  if (results.size() == sweep.size() &&
      std::all_of(overview.points.begin(), overview.points.end(), invalid)) {
    throw InputError("no point is valid; the first: {}", overview.points.front().reason);
  }
  for (const std::string& note : overview.notes) *host().log << "lpmac: note: " << note << '\n';
  if (arguments.has("json")) {
    print_sweep_json(*host().out, results);
    return exit_success;
  }
  *host().out << fmt::format("{}\n{}\n{}\n\nTable:  {}\nReport: {}\n", sweep_text(results),
                             overview.finding, overview.cost, (folder / "results.csv").string(),
                             (folder / "report.html").string());
  return exit_success;
}

}  // namespace

Command sweep_command() {
  return {
      "sweep",
      "Measure a grid of designs, and write a table and a report.",
      "DESIGN WORK --vary KEY=VALUES --out DIR, or FILE.toml --out DIR",
      "lpmac sweep --design h100-e4m3 --gemm 512x512x4096 --vary accumulator.fraction_bits=8..23 "
      "--out out",
      sweep_definition() +
          Options{{"out", "DIR", "the sweep's folder; what it already holds is not computed again"},
                  {"shard", "I/N", "compute only part I, from 1, of N"}},
      1,
      run_sweep};
}

}  // namespace lpmac::cli
