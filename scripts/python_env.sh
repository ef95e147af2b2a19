#!/usr/bin/env bash
# Prints the Python that builds, tests and type-checks the package: LPMAC_PYTHON, if that names one
# that already has tb/python/requirements.txt, or else that of build/venv, which it sets up.
# PyPI's PyTorch comes with CUDA; UV_TORCH_BACKEND=cpu takes PyTorch's own, far smaller CPU build.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ -z ${LPMAC_PYTHON:-} ]]; then
  LPMAC_PYTHON=$PWD/build/venv/bin/python
  if [[ ! -x build/venv/bin/uv ]]; then
    /usr/bin/python3 -m venv build/venv
    "$LPMAC_PYTHON" -m pip install --quiet uv
  fi
  # PyTorch loads these only to work on a GPU.
  printf '%s\n' triton cuda-bindings nvidia-cusolver >build/venv/excluded.txt
  build/venv/bin/uv pip install --quiet --python "$LPMAC_PYTHON" \
    --requirements tb/python/requirements.txt --excludes build/venv/excluded.txt
fi >&2
echo "$LPMAC_PYTHON"
