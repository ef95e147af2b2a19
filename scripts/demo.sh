#!/usr/bin/env bash
# Installs what is missing, builds lpmac, and asks how narrow an fp8 accumulator can be.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh build
cmake --preset default
cmake --build --preset default --parallel "$(nproc)"

# A Llama-2-7B attention projection on 512 tokens, with outlier channels in the activations.
command=(
  build/lpmac sweep --design h100-e4m3 --gemm 512x4096x4096 --data outliers
  --vary accumulator.fraction_bits=8..23 --vary "accumulator.promote_every=0,128" --out build/demo
)
echo && echo "${command[*]}" && echo
"${command[@]}" --title "How narrow can an fp8 accumulator be?"
echo && echo "Open file://$PWD/build/demo/report.html in a browser."
