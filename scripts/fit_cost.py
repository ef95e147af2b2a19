#!/usr/bin/env python3
"""Fits the quick cost estimate to synthesis runs, and writes model/cost/fitted.hpp.

The designs and their results are in configs/cost/runs.json. --synthesize makes the results again,
which takes some minutes and is needed after the RTL or the flow changes. Runs marked `check` stay
out of the fit and measure it. Needs NumPy and SciPy; rebuild lpmac afterwards.
"""

import argparse
import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import nnls

ROOT = Path(__file__).resolve().parent.parent
RUNS = ROOT / "configs/cost/runs.json"
HEADER = ROOT / "model/cost/fitted.hpp"

Run = dict[str, Any]
Terms = dict[str, float]


def synth(program: Path, run: Run, *options: str) -> Run:
    command = [str(program), "synth", "--design", run["design"], "--json", *options]
    for setting in run["set"]:
        command += ["--set", setting]
    result: Run = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return result


def synthesize(program: Path) -> None:
    runs = json.loads(RUNS.read_text())
    for number, run in enumerate(runs, 1):
        print(f"{number}/{len(runs)}", run["design"], *run["set"], file=sys.stderr)
        result = synth(program, run)
        run |= {key: result[key] for key in ("area", "delay_ns", "stages", "flip_flop_area")}
    RUNS.write_text("[\n" + ",\n".join(json.dumps(run) for run in runs) + "\n]\n")


def solve(rows: list[Terms], targets: list[float], scales: list[float]) -> Terms:
    """The weights, none negative, with the least squared error relative to `scales`."""
    names = sorted({name for row in rows for name in row})
    matrix = np.array([[row.get(name, 0) for name in names] for row in rows], dtype=float)
    weights, _ = nnls(matrix / np.array(scales)[:, None], np.divide(targets, scales), maxiter=9999)
    return dict(zip(names, weights.tolist(), strict=True))


def weigh(terms: Terms, weights: Terms) -> float:
    return sum(weights[name] * count for name, count in terms.items())


def fit_area(runs: list[Run]) -> Terms:
    """Each stage is fitted to its own area, with errors relative to the whole unit."""
    weights: Terms = {}
    for stage in runs[0]["stages"]:
        rows = [{n: c for n, c in run["terms"].items() if n.startswith(stage)} for run in runs]
        weights |= solve(rows, [run["stages"][stage] for run in runs], [r["area"] for r in runs])
    return weights


def fit_delay(runs: list[Run]) -> Terms:
    """Only the slowest path is seen, so choosing that path and fitting to it take turns.

    A path that is never the slowest keeps a small weight. The best of several starts wins.
    """
    names = sorted({name for run in runs for path in run["paths"] for name in path})
    delays = [run["delay_ns"] for run in runs]
    rng = random.Random(1)

    def slowest(weights: Terms) -> list[Terms]:
        return [max(run["paths"], key=lambda path: weigh(path, weights)) for run in runs]

    def loss(weights: Terms) -> float:
        pairs = zip(slowest(weights), delays, strict=True)
        return float(sum((weigh(path, weights) / delay - 1) ** 2 for path, delay in pairs))

    candidates = []
    for _ in range(40):
        weights = {name: rng.random() * (0.1 if name.endswith("bits") else 1) for name in names}
        for _ in range(8):
            weights = weights | solve(slowest(weights), delays, delays)
            candidates.append(weights)
    return min(candidates, key=loss)


def write_header(weights: Terms, flip_flop_area: float) -> None:
    rows = "".join(f'    {{"{name}", {weight:.5g}}},\n' for name, weight in sorted(weights.items()))
    HEADER.write_text(
        "// What one of each term costs, in µm² or ns. Written by scripts/fit_cost.py.\n"
        "#pragma once\n\n#include <array>\n#include <string_view>\n#include <utility>\n\n"
        "namespace lpmac {\n\n"
        f"inline constexpr double fitted_flip_flop_area = {flip_flop_area:g};\n\n"
        "inline constexpr std::array<std::pair<std::string_view, double>, "
        f"{len(weights)}> fitted_weights = {{{{\n{rows}}}}};\n\n}}  // namespace lpmac\n"
    )


def print_errors(role: str, runs: list[Run], weights: Terms) -> None:
    estimates = {
        "area": [weigh(run["terms"], weights) for run in runs],
        "delay_ns": [max(weigh(path, weights) for path in run["paths"]) for run in runs],
    }
    for figure, values in estimates.items():
        errors = np.abs(np.divide(values, [run[figure] for run in runs]) - 1)
        worst = runs[int(errors.argmax())]
        print(
            f"{role}, {len(runs)} designs, {figure}: median {np.median(errors):.1%}, "
            f"worst {errors.max():.1%} ({' '.join([worst['design'], *worst['set']])})"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/lpmac")
    parser.add_argument("--synthesize", action="store_true", help="run Yosys on every design")
    arguments = parser.parse_args()
    if arguments.synthesize:
        synthesize(arguments.program)
    runs = [run | synth(arguments.program, run, "--terms") for run in json.loads(RUNS.read_text())]
    fitted = [run for run in runs if run["role"] == "fit"]
    weights = fit_area(fitted) | fit_delay(fitted)
    write_header(weights, runs[0]["flip_flop_area"])
    for role in ("fit", "check"):
        print_errors(role, [run for run in runs if run["role"] == role], weights)


if __name__ == "__main__":
    main()
