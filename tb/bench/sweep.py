#!/usr/bin/env python3
"""What a sweep costs beside its products, and how a large one scales, in CPU time."""

import argparse
import json
import re
import tempfile
from pathlib import Path

from timing import LPMAC, Usage, measure

WIDTHS = range(8, 24)
INTERVALS = (0, 64, 128, 256)


def sweep(folder: str, options: str) -> Usage:
    return measure([LPMAC, "sweep", "--threads", "1", "--out", folder, *options.split()])


def against_bare_products(folder: str) -> None:
    """A bare product is a run without metrics, less the same run's making of its operands."""

    def run(size: str, width: int, interval: int) -> float:
        options = (
            f"run --design h100-e4m3 --gemm {size} --engine fast --no-metrics --threads 1 --set "
            f"accumulator.fraction_bits={width} --set accumulator.promote_every={interval}"
        )
        return measure([LPMAC, *options.split()]).seconds

    # Each of these generates and quantises one whole operand, and multiplies next to nothing.
    sides = ("1024x1x4096", "1x1024x4096")
    operands = sum(min(run(size, 13, 0) for _ in range(5)) for size in sides)
    bare = sum(run("1024x1024x4096", w, i) - operands for w in WIDTHS for i in INTERVALS)
    swept = sweep(
        folder,
        "--design h100-e4m3 --gemm 1024x1024x4096 "
        f"--vary accumulator.fraction_bits={','.join(map(str, WIDTHS))} "
        f"--vary accumulator.promote_every={','.join(map(str, INTERVALS))}",
    )
    print(f"{len(WIDTHS)} widths x {len(INTERVALS)} promotion intervals on 1024x1024x4096")
    print(f"  bare products {bare:.1f} s, after {operands:.2f} s each for operands")
    print(f"  sweep {swept.seconds:.1f} s, {swept.megabytes:.0f} MB")
    print(f"  ratio {swept.seconds / bare:.2f}")


def timing_sweep(folder: str, rows: int) -> None:
    options = (
        "--design tpu-bf16 --set array.count=1 --gemm 128x128x128 --timing-only "
        f"--vary array.rows=8..{8 * rows}:8 --vary array.cols=8..160:8 "
        "--vary memory.dram_bytes_per_cycle=16..400:16"
    )
    usage = sweep(folder, options)
    again = sweep(folder, options + " --json")
    report = Path(folder, "report.html")
    browser = measure(["chromium", "--headless", "--no-sandbox", "--dump-dom", report.as_uri()])
    drawn = re.search(r'data-drawn-ms="(\d+)"', browser.output)
    if drawn is None:
        raise SystemExit("the report did not draw")
    print(f"{len(json.loads(again.output)['points'])} points of timing")
    print(f"  {usage.seconds:.1f} s, {usage.megabytes:.0f} MB; run again {again.seconds:.1f} s")
    print(f"  report {report.stat().st_size / 1e6:.1f} MB, drawn in {drawn[1]} ms of wall time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["products", "timing"], help="default: both")
    part = parser.parse_args().part
    with tempfile.TemporaryDirectory() as folder:
        if part != "timing":
            against_bare_products(folder)
        if part != "products":
            timing_sweep(f"{folder}/small", 1)
            timing_sweep(f"{folder}/large", 20)


if __name__ == "__main__":
    main()
