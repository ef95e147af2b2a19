#!/usr/bin/env python3
"""The speed of the fast engine, as ratios to OpenBLAS sgemm and other tools in the same run.

lpmac is timed as a whole process that reads float32 npy files; sgemm as the call alone, through
NumPy. Both are CPU time on one thread, the best of several runs. mmasim and SCALE-Sim are compared
if this Python has them.
"""

import argparse
import importlib.util
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from timing import LPMAC, Usage, against_scalesim, lpmac, measure

HEADLINE = ("h100-e4m3", "h100-bf16", "deepseek-v3", "b200-nvfp4", "tpu-bf16", "mi300-bf16")
Shape = tuple[int, int, int]

# In a process of its own, since OpenBLAS reads its settings once.
SGEMM = """
import sys, time, numpy as np
m, n, k = map(int, sys.argv[1:])
a, b, d = (np.full(shape, 0.5, np.float32) for shape in ((m, k), (k, n), (m, n)))
def once():
    start = time.process_time()
    np.matmul(a, b, out=d)
    return time.process_time() - start
print(min(once() for _ in range(3)))
"""

MMASIM = """
import sys, time, numpy as np, torch
from mmasim.nv_ptx.sim import WGMMA
torch.set_num_threads(1)
a, b, ours = (torch.from_numpy(np.load(path)) for path in sys.argv[1:])
a, b, d = a.to(torch.float8_e4m3fn), b.to(torch.float8_e4m3fn), torch.zeros(64, 256)
unit = WGMMA("Hopper", "m64n256k32.f32.e4m3.e4m3")
start = time.process_time()
for k in range(0, len(b), 32):
    d = unit(a[:, k : k + 32], b[k : k + 32], d)
print(time.process_time() - start, int((d != ours).sum()))
"""


def sgemm_seconds(shape: Shape) -> float:
    return float(measure([sys.executable, "-c", SGEMM, *map(str, shape)]).output)


class Bench:
    def __init__(self, folder: Path, arguments: argparse.Namespace) -> None:
        self.a, self.b, self.d = (str(folder / f"{name}.npy") for name in "abd")
        self.size: int = arguments.size
        self.runs: int = arguments.runs
        self.traces: list[str] = arguments.trace
        self.macs, self.sgemm = 0, 0.0

    def use(self, shape: Shape, data: str = "normal") -> None:
        """Writes the operands of the runs that follow."""
        m, n, k = shape
        random = np.random.default_rng(0)
        a = random.standard_normal((m, k), np.float32)
        b = random.standard_normal((k, n), np.float32)
        if data == "outliers":
            a[:, ::128] *= 50
        elif data != "normal":
            for operand in (a, b):
                operand.flat[random.integers(operand.size, size=8)] = float(data)
        np.save(self.a, a)
        np.save(self.b, b)
        self.macs, self.sgemm = m * n * k, sgemm_seconds(shape)
        print(f"{m}x{n}x{k}, {data}: sgemm {self.macs / self.sgemm / 1e9:.1f} GMAC/s")

    def run(self, design: str, *options: str, engine: str = "fast", threads: int = 1) -> Usage:
        work = [] if "--trace" in options else ["--a", self.a, "--b", self.b]
        how = ["--engine", engine, "--no-metrics", "--threads", str(threads)]
        return min(lpmac("--design", design, *work, *how, *options) for _ in range(self.runs))

    def show(self, design: str, *options: str) -> float:
        usage = self.run(design, *options)
        print(
            f"  {' '.join([design, *options[1:]]):44} {self.sgemm / usage.seconds:6.3f}x sgemm "
            f"{self.macs / usage.seconds / 1e9:6.1f} GMAC/s {usage.megabytes:5.0f} MB",
            flush=True,
        )
        return usage.seconds

    def square(self, data: str = "normal") -> None:
        self.use((self.size, self.size, self.size), data)


def headline(bench: Bench) -> None:
    bench.square()
    print(f"  the operands and result take {3 * 4 * bench.size**2 / 1e6:.0f} MB in float32")
    for design in HEADLINE:
        bench.show(design)


def presets(bench: Bench) -> None:
    bench.square()
    for design in json.loads(measure([LPMAC, "designs", "--json"]).output)["designs"]:
        bench.show(design["name"])


def widths(bench: Bench) -> None:
    bench.square()
    for design in HEADLINE:
        for width in range(8, 24):
            bench.show(design, "--set", f"accumulator.fraction_bits={width}")


def shapes(bench: Bench) -> None:
    for shape in ((1, 8192, 8192), (16, 8192, 8192), (256, 256, 131072), (4096, 4096, 128)):
        bench.use(shape)
        for design in HEADLINE:
            bench.show(design)


def data(bench: Bench) -> None:
    """The numbers stand in for eight elements of each operand."""
    for kind in ("normal", "outliers", "nan", "inf", "1e-40"):
        bench.square(kind)
        for design in HEADLINE:
            bench.show(design)


def captured(bench: Bench) -> None:
    for trace in bench.traces:
        output = lpmac("--design", HEADLINE[0], "--trace", trace, "--timing-only").output
        batches: dict[Shape, int] = {}
        for layer in json.loads(output)["layers"]:
            shape = (layer["m"], layer["n"], layer["k"])
            batches[shape] = batches.get(shape, 0) + layer["batch"]
        bench.macs = sum(m * n * k * batch for (m, n, k), batch in batches.items())
        bench.sgemm = sum(sgemm_seconds(shape) * batch for shape, batch in batches.items())
        print(f"captured: sgemm {bench.macs / bench.sgemm / 1e9:.1f} GMAC/s")
        for design in HEADLINE:
            bench.show(design, "--trace", trace)


def scaling(bench: Bench) -> None:
    def elapsed(threads: int) -> float:
        start = time.perf_counter()
        bench.run(HEADLINE[1], threads=threads)
        return time.perf_counter() - start

    side = round(bench.size / 10 ** (1 / 3))
    bench.use((side, side, side))
    small = bench.show(HEADLINE[1])
    bench.square()
    print(f"  ten times the MACs take {bench.show(HEADLINE[1]) / small:.1f} times as long")
    print(f"  two threads are {elapsed(1) / elapsed(2):.2f} times as fast, by the clock")
    bench.use((2048, 2048, 2048))
    for design in HEADLINE:
        fast = bench.show(design)
        print(f"    the model engine takes {bench.run(design, engine='model').seconds / fast:.2f}x")


def mmasim(bench: Bench) -> None:
    if not importlib.util.find_spec("mmasim"):
        print("skipped: this Python has no mmasim")
        return
    bench.square()
    ours = bench.macs / bench.show("h100-e4m3")
    bench.use((64, 256, 4096))
    bench.run("h100-e4m3", "--out", bench.d)
    seconds, unequal = measure([sys.executable, "-c", MMASIM, bench.a, bench.b, bench.d])[2].split()
    theirs = bench.macs / float(seconds)
    print(f"  mmasim {theirs / 1e9:.3f} GMAC/s, or 1/{ours / theirs:.0f}; {unequal} outputs differ")


def scalesim(_: Bench) -> None:
    if importlib.util.find_spec("scalesim"):
        against_scalesim(sys.executable)
    else:
        print("skipped: this Python has no scalesim")


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part
    for part in (headline, shapes, data, captured, scaling, presets, widths, mmasim, scalesim)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument("--size", type=int, default=3072, help="the side of square products")
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--trace", nargs="*", default=[], help="traces with captured tensors")
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
    arguments = parser.parse_args()
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if arguments.avx2:
        os.environ.update(OPENBLAS_CORETYPE="Haswell", LPMAC_SIMD="avx2")
    print(measure([LPMAC, "--version"]).output)
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only:
            PARTS[name](Bench(Path(folder), arguments))


if __name__ == "__main__":
    main()
