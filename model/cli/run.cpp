#include "lpmac/study/run.hpp"

#include <iostream>
#include <nlohmann/json.hpp>

#include "lpmac/cli/commands.hpp"
#include "lpmac/cli/common.hpp"
#include "lpmac/cli/work.hpp"
#include "lpmac/report/json.hpp"
#include "lpmac/report/table.hpp"

namespace lpmac::cli {
namespace {

int run_design(const Arguments& arguments) {
  const Design design = design_from(arguments);
  const RunOptions options{engine_names().parse(arguments.text_or("engine", "fast")),
                           !arguments.has("no-metrics")};
  const Workload work = work_from(arguments);
  const Layer& layer = work.layers.front();
  const LayerResult result = run_layer(design, layer_tensors(layer, work.data), options);
  write_out(arguments, {layer.m, layer.n}, result.d.values());
  for (const std::string& note : result.notes) warn(note);

  Record total = {{"macs", count_value(layer.macs())}};
  if (result.errors) append(total, record_of(*result.errors));
  append(total, record_of(result.tally));
  Record own = {{"name", layer.name},
                {"m", count_value(layer.m)},
                {"n", count_value(layer.n)},
                {"k", count_value(layer.k)}};
  append(own, total);
  std::cout << (arguments.has("json") ? json_document(Json{{"design", to_json(record_of(design))},
                                                           {"layers", to_json(std::vector{own})},
                                                           {"total", to_json(total)}})
                                      : list_text(own));
  return exit_success;
}

}  // namespace

Command run_design_command() {
  return {"run",
          "Measure the accuracy and timing of one design.",
          "DESIGN WORK [--engine E] [--out D.npy]",
          "lpmac run --design h100-e4m3 --gemm 512x512x4096",
          design_options() + work_options() +
              Options{{"engine", "E", join(engine_names().all(), ", ")},
                      {"out", "D.npy", "write D as float32"},
                      {"no-metrics", "", "skip the float64 products and the errors"}},
          0,
          run_design};
}

}  // namespace lpmac::cli
