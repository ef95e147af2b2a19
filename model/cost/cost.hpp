// What a design costs in gates. docs/cost.md has the method; the figures serve as ratios.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "lpmac/design/design.hpp"

namespace lpmac {

// `registers` also holds the control logic and the buffers of the stall signal.
inline constexpr std::array<std::string_view, 8> cost_stages = {
    "multiply", "scale", "exponent", "align", "add", "round", "promote", "registers"};

// One dot-product unit with its accumulators. Areas are in the library's unit, taken to be µm².
struct UnitCost {
  std::array<double, cost_stages.size()> stage_areas{};
  double delay_ns = 0;        // the longest path between registers
  double flip_flop_area = 0;  // the yardstick for storage

  [[nodiscard]] double area() const;
};

// Both throw InputError, with the reason, for a design that the RTL does not cover.

// From a fit to synthesis runs on the default library.
UnitCost estimate_unit(const Design& design);

// By Yosys and OpenSTA, cached. An empty `liberty` is the default library.
UnitCost synthesize_unit(const Design& design, const std::filesystem::path& liberty = {});

// Why synthesize_unit() would refuse the design; nothing if it would not.
std::optional<std::string> synthesis_refusal(const Design& design);

// The flow, the tools' versions and the library: with the RTL, all that synthesis depends on.
std::string synthesis_setup(const std::filesystem::path& liberty);

// The whole design, in mm². Whatever `unit` came from, this extension is an estimate.
struct ChipArea {
  double units = 0;
  double operand_registers = 0;
  double accumulators = 0;
  double scratchpad = 0;

  [[nodiscard]] double arrays() const { return units + operand_registers + accumulators; }
  [[nodiscard]] double total() const { return arrays() + scratchpad; }
};

ChipArea chip_area(const Design& design, const UnitCost& unit);

}  // namespace lpmac
