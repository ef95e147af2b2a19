// Running a dot-product unit beside the reference, and what such a comparison finds.
#pragma once

#include <optional>

#include "lpmac/cosim/unit_driver.hpp"
#include "lpmac/cosim/verilate.hpp"

namespace lpmac {

struct CosimOptions {
  std::uint64_t seed = 0;
  std::uint64_t cycle_limit = default_cycle_limit;
  RtlSources sources = rtl_sources();
  std::filesystem::path waves = {};     // an FST file to write
  std::filesystem::path coverage = {};  // a file for Verilator's line and toggle counts

  [[nodiscard]] Probes probes() const { return {!waves.empty(), !coverage.empty()}; }
  [[nodiscard]] CosimOptions without_probes() const { return {seed, cycle_limit, sources}; }
};

// One dot product whose bits differ.
struct Finding {
  Numerics numerics;
  std::string unit;
  std::uint64_t cycle = 0;
  DotCase dot;
  double got = 0;
  double expected = 0;
  bool shrunk = false;  // else the case does not fail alone in an idle unit, and is as it came
};

struct CosimReport {
  std::uint64_t vectors = 0;  // that were compared
  std::uint64_t mismatches = 0;
  std::optional<Finding> first;
  std::string fault;  // of the protocol; it ends the run
  Bins bins;

  [[nodiscard]] bool passed() const { return mismatches == 0 && fault.empty(); }
  void add(const CosimReport& later);
};

// The vectors of a run: `recorded` ones, every pair of codes, or `count` from the stimulus.
struct VectorSource {
  std::uint64_t count = 0;
  bool exhaustive = false;
  const Vectors* recorded = nullptr;
};

// Tests `dut`, or without one the design's own lpmac_pe.
CosimReport cosimulate_unit(const Design& design, const std::optional<Dut>& dut,
                            const VectorSource& source, const CosimOptions& options);

// Replaces the finding's case by the smallest that still fails in the unit of `library`.
void shrink_finding(Finding& finding, const std::filesystem::path& library, std::size_t shortest,
                    const CosimOptions& options);

// What lpmac_pe, and then the epilogue, gives for each vector.
std::vector<double> replay_on_rtl(const Vectors& vectors, const Design& design);

}  // namespace lpmac
