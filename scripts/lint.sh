#!/usr/bin/env bash
# Runs every formatter check and linter. With arguments, only clang-tidy runs, on the sources of
# the CMake targets that they match (scripts/lint.sh lpmac_gemm unit_tests).
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh build test lint
cmake --preset test >/dev/null

# Each file of the unity build includes several sources, which .clang-tidy's header filter covers.
tidy() { run-clang-tidy -p build -quiet -j "${LPMAC_JOBS:-$(nproc)}" "$@" 2>&1 | sed '/^clang-tidy\|warnings generated/d'; }
if (($#)); then
  tidy "$@"
  exit
fi

tracked() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

tools=build/lint-tools
if [[ ! -x $tools/bin/mypy ]]; then
  /usr/bin/python3 -m venv $tools
  $tools/bin/pip install --quiet ruff==0.6.9 mypy==1.11.2
fi

echo "clang-format" && tracked '*.cpp' '*.hpp' | xargs -0 clang-format --dry-run -Werror
echo "shellcheck" && tracked '*.sh' .ci/run | xargs -0 shellcheck
echo "ruff" && tracked '*.py' '*.pyi' | xargs -0 -r $tools/bin/ruff check --quiet
tracked '*.py' '*.pyi' | xargs -0 -r $tools/bin/ruff format --check --quiet
python=$(scripts/python_env.sh)
echo "mypy" && tracked '*.py' ':!tb/python' | xargs -0 -r $tools/bin/mypy --python-executable "$python"
echo "verilator" && scripts/lint_rtl.sh

echo "clang-tidy" && tidy
