#include "lpmac/cli/work.hpp"

#include "lpmac/cli/common.hpp"
#include "lpmac/support/error.hpp"

namespace lpmac::cli {
namespace {

GivenOperand operand_from(const Arguments& arguments, const std::string& name) {
  GivenOperand operand = operand_option(arguments, name);
  if (arguments.has(name + "-scale")) operand.scales = tensor_option(arguments, name + "-scale");
  return operand;
}

void refuse_without(const Arguments& arguments, const std::vector<std::string>& options,
                    std::string_view needed) {
  for (const std::string& option : options) {
    if (arguments.has(option)) throw InputError("--{} needs {}", option, needed);
  }
}

}  // namespace

Options work_options() {
  return {{"a", "T", "A, MxK: FILE.npy or FILE.safetensors:NAME"},
          {"b", "T", "B, KxN"},
          {"c", "T", "C, MxN or a row of N"},
          {"transpose-b", "", "take B as NxK, as a linear layer stores it"},
          {"a-scale", "T", "the block scales of an A that is already quantised"},
          {"b-scale", "T", "likewise for B"},
          {"gemm", "MxNxK", "generate the operands"},
          {"trace", "FILE|NAME",
           "a TOML trace, a SCALE-Sim table, or one of: " + join(trace_names(), ", ")},
          {"data", "KIND", "normal (default), uniform, outliers or gradients"},
          {"seed", "S", "the seed of generated data"}};
}

Workload work_from(const Arguments& arguments) {
  const bool tensors = arguments.has("a") || arguments.has("b");
  if (int{tensors} + int{arguments.has("gemm")} + int{arguments.has("trace")} != 1) {
    throw InputError("give the work as one of --a T --b T, --gemm MxNxK or --trace FILE|NAME");
  }
  if (tensors) {
    refuse_without(arguments, {"data", "seed"}, "generated data, not --a and --b");
    const auto c = arguments.has("c") ? std::optional(tensor_option(arguments, "c")) : std::nullopt;
    return {"gemm",
            {tensor_layer("gemm", operand_from(arguments, "a"), operand_from(arguments, "b"), c,
                          arguments.has("transpose-b"))}};
  }
  refuse_without(arguments, {"c", "transpose-b", "a-scale", "b-scale"}, "--a and --b");
  Workload work = arguments.has("trace") ? read_trace(arguments.text("trace"))
                                         : Workload{"gemm", {at_place("--gemm", [&] {
                                                      return gemm_layer(arguments.text("gemm"));
                                                    })}};
  work.data = {distribution_names().parse(arguments.text_or("data", "normal")),
               static_cast<std::uint64_t>(arguments.integer_or("seed", 0, 0, INT64_MAX))};
  for (const std::string& warning : work.warnings) warn(warning);
  return work;
}

}  // namespace lpmac::cli
