#!/usr/bin/env bash
# Fuzzes the readers: scripts/fuzz.sh [SECONDS [TARGET...]], by default each target for ten minutes.
# The corpus grows in build/fuzz, and an input that fails is saved there.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || targets=(tensors text)

scripts/setup.sh build sanitize
cmake --preset fuzz >/dev/null
for target in "${targets[@]}"; do
  cmake --build build/fuzz --target "fuzz_$target"
  mkdir -p "build/fuzz/corpus/$target"
  "build/fuzz/tb/fuzz/fuzz_$target" -max_total_time="$seconds" -max_len=2048 -print_final_stats=1 \
    -artifact_prefix=build/fuzz/ "build/fuzz/corpus/$target" "tb/fuzz/seeds/$target"
done
