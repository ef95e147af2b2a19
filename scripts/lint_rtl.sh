#!/usr/bin/env bash
# Runs `verilator --lint-only -Wall` on all SystemVerilog. Lint sees only the generate branches that
# the parameters choose, so rtl/ is checked as several designs, which between them take every branch.
set -euo pipefail
cd "$(dirname "$0")/.."

# Formats and modes are numbered as in rtl/lpmac_pkg.sv.
e2m1=32\'h32010001 e4m3=32\'h14030007 fp16=32\'h050a000f fp32=32\'h0817007f
int8=32\'h50080000 uint4=32\'h60040000 int32=32\'h50200000
designs=(
  "LANES=32 PIPELINE_DEPTH=6 PROMOTE_EVERY=128 PROMOTION_FORMAT=$fp32 SCALES_AT_PROMOTION=1"
  "LANES=1 FRACTION_BITS=4 GUARD_BITS=-2 CUT=5 FLUSH_PRODUCTS=1 OPERAND_FORMAT=$fp16 A_FORMAT=$int8"
  "SCALING=1 SCALE_GROUP=4 FRACTION_BITS=40 EXPONENT_FLOOR=-133 PIPELINE_DEPTH=3"
  "SCALING=2 LANES=64 SCALE_GROUP=16 A_FORMAT=$e2m1 B_FORMAT=$e2m1 A_SCALE_FORMAT=$e4m3 GUARD_BITS=12"
  "KIND=1 LANES=5 PRODUCT_FORMAT=$fp16 FLUSH_SUBNORMALS=1 PIPELINE_DEPTH=4 PROMOTION_FORMAT=$fp32"
  "KIND=1 LANES=1 A_FORMAT=$fp32 B_FORMAT=$fp32 FRACTION_BITS=23"
  "KIND=2 A_FORMAT=$int8 B_FORMAT=$uint4 INTEGER_BITS=11 PROMOTE_EVERY=16 PROMOTION_FORMAT=$int32"
)

# lint FILE [NAME=VALUE...]: the file's module is the top, and finds the others in rtl/.
lint() {
  local settings=("${@:2}")
  verilator --lint-only -Wall --timing -y rtl --top-module "$(basename "$1" .sv)" \
    "${settings[@]/#/-G}" rtl/lpmac_pkg.sv "$1" || { echo "in $*" >&2 && exit 1; }
}

for design in "${designs[@]}"; do
  read -ra settings <<<"$design"
  lint rtl/tb/lpmac_tb.sv "${settings[@]}"
  lint rtl/tb/lpmac_core_tb.sv "${settings[@]}" DATAFLOW=0 ROWS=3 COLS=2
  lint rtl/lpmac_core.sv "${settings[@]}" DATAFLOW=1 ROWS=1 COLS=3 SCALE_CYCLES=3
done
lint rtl/tb/lpmac_tb.sv INTERLEAVE_STEPS=2 INTERLEAVE_RUN=2 OPERAND_FORMAT="$fp16"
lint rtl/tb/lpmac_core_tb.sv DATAFLOW=1
lint rtl/lpmac_core.sv DATAFLOW=0 ROWS=1 COLS=1 OVERLAP_FOLDS=0 ADDRESS_BITS=1

git ls-files -z --cached --others --exclude-standard -- '*.sv' ':!rtl' |
  xargs -0 -n1 verilator --lint-only -Wall --timing
