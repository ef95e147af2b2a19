#!/usr/bin/env bash
# Runs the ```sh blocks of one page, in order and in one shell: run_page.sh BUILD_FOLDER PAGE.md
# They run in a scratch folder that looks like the repository's root, with lpmac on the PATH.
set -euo pipefail
build=$(realpath "$1")
page=$(realpath "$2")
root=$(realpath "$(dirname "$0")/../..")

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/root"
cd "$scratch/root"
cp -r "$root"/{configs,docs,examples,rtl,scripts,tb,traces} .
# What a page writes under build/ stays in the scratch folder.
mkdir build
ln -s "$build"/{lpmac,tb,cmake_install.cmake} build

# A command in an indented or unmarked block would escape this test.
if awk '/^ *```/ { block = block ? "" : $1; next }
        (block == "```" || (block == "" && /^    /)) && /^ *(build\/)?lpmac [a-z]+ +-/' "$page" | grep .; then
  echo "$page: put the commands above in a \`\`\`sh block, or \`\`\`console if a test cannot run them"
  exit 1
fi

# The two scripts that build everything are what runs this test.
awk '/^ *```/ { inside = ($1 == "```sh"); margin = index($0, "`"); next }
     inside && !/^ *(\.\/)?scripts\/(demo|test)\.sh/ { print substr($0, margin) }' "$page" >../commands

# Status 1 is a comparison that found a difference, which some pages set out to show.
lpmac() {
  command lpmac "$@" && return
  local status=$?
  [[ $status == 1 && ($1 != cosim || $* == *--dut*) ]] || return $status
}
export -f lpmac
PATH=$build:$PATH bash -euxo pipefail ../commands </dev/null
