#!/usr/bin/env python3
"""Plants each fault of tb/cosim/mutations.toml in a copy of rtl/, and runs the regression on it."""

import argparse
import os
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

from regression import ROOT, commands, cosim

MUTATIONS = tomllib.loads((ROOT / "tb/cosim/mutations.toml").read_text())["mutations"]
FOUND_MISMATCH = 1


def plant(name: str, folder: Path) -> None:
    mutation = MUTATIONS[name]
    shutil.copytree(ROOT / "rtl", folder, dirs_exist_ok=True)
    path = folder / f"lpmac_{mutation['module']}.sv"
    text = path.read_text()
    if text.count(mutation["old"]) != 1:
        sys.exit(f"{name}: its old text must occur exactly once in {path.name}")
    path.write_text(text.replace(mutation["old"], mutation["new"]))


def catcher(lpmac: Path, first: str, folder: Path) -> str | None:
    """The first run of the short tier that finds a mismatch, trying `first` before the others."""
    runs = commands("short")
    extra = ["--sources", str(folder), "--save", str(folder / "mismatch.safetensors")]
    for name in dict.fromkeys([first, *runs]):
        done = cosim(lpmac, runs[name] + extra)
        if done.returncode == FOUND_MISMATCH:
            return name
        if done.returncode != 0:  # a mutant that does not compile proves nothing
            sys.exit(done.stderr)
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(MUTATIONS), help="default: all")
    parser.add_argument("--lpmac", type=Path, default=ROOT / "build/lpmac", help="the program")
    parser.add_argument("--dry-run", action="store_true", help="only check that the faults apply")
    options = parser.parse_args()
    if unknown := set(options.names) - set(MUTATIONS):
        parser.error(f"no such mutation: {', '.join(sorted(unknown))}")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "rtl"
        if options.dry_run:
            for name in options.names:
                plant(name, folder)
            return 0
        shutil.copytree(ROOT / "rtl", folder)
        if failing := catcher(options.lpmac, next(iter(commands("short"))), folder):
            sys.exit(f"{failing} fails without any mutation")
        os.environ["XDG_CACHE_HOME"] = scratch  # mutants are of no use afterwards
        caught = 0
        for name in options.names:
            plant(name, folder)
            run = catcher(options.lpmac, MUTATIONS[name]["run"], folder)
            print(f"{name}: {f'caught by {run}' if run else 'SURVIVED'}", flush=True)
            caught += run is not None
    print(f"{caught} of {len(options.names)} caught")
    return 0 if caught == len(options.names) else 1


if __name__ == "__main__":
    sys.exit(main())
