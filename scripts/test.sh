#!/usr/bin/env bash
# Installs what is missing, builds everything and runs the tests. --long adds the long runs.
set -euo pipefail
cd "$(dirname "$0")/.."

case "${1:-}" in
  "") ;;
  --long) export LPMAC_LONG=1 ;;
  *) echo "usage: scripts/test.sh [--long]" >&2 && exit 2 ;;
esac

scripts/setup.sh build test
python=$(scripts/python_env.sh)
cmake --preset test -DLPMAC_PYTHON=ON -DPython_EXECUTABLE="$python"
cmake --build --preset test --parallel "$(nproc)"
ctest --preset test --parallel "$(nproc)"
[[ -z ${LPMAC_LONG:-} ]] || scripts/sanitize.sh thread

# CTest counts programs, so the tests that they skipped are reported from its log.
grep -hE -A1 ': Skipped$' build/Testing/Temporary/LastTest.log | grep -vE 'Skipped$|^--' |
  sort | uniq -c | sed 's/^ */skipped: /' || true

PYTHONPATH=$PWD/build/python "$python" -m pytest --quiet
