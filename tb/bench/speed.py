#!/usr/bin/env python3
"""The speed of the fast engine, as ratios to OpenBLAS sgemm and other tools in the same run.

lpmac is timed as a whole process that reads float32 npy files; sgemm as the call alone, through
NumPy. Both are CPU time on one thread, the best of several runs. The two take turns, since a shared
machine's speed drifts. mmasim and SCALE-Sim are compared if this Python has them.
"""

import argparse
import importlib.util
import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import LPMAC, Usage, against_scalesim, lpmac, measure

HEADLINE = ("h100-e4m3", "h100-bf16", "deepseek-v3", "b200-nvfp4", "tpu-bf16", "mi300-bf16")
Shape = tuple[int, int, int]

# In a process of its own, since a child's peak memory starts at its parent's.
OPERANDS = """
import sys, numpy as np
a_path, b_path, data, *shape = sys.argv[1:]
m, n, k = map(int, shape)
random = np.random.default_rng(0)
a, b = (random.standard_normal(sides, np.float32) for sides in ((m, k), (k, n)))
if data == "outliers":
    a[:, ::128] *= 50
elif data != "normal":
    for operand in (a, b):
        operand.flat[random.integers(operand.size, size=8)] = float(data)
np.save(a_path, a)
np.save(b_path, b)
"""

# In a process of its own, since OpenBLAS reads its settings once.
SGEMM = """
import sys, time, numpy as np
m, n, k = map(int, sys.argv[1:])
a, b, d = (np.full(shape, 0.5, np.float32) for shape in ((m, k), (k, n), (m, n)))
def once():
    start = time.process_time()
    np.matmul(a, b, out=d)
    return time.process_time() - start
print(min(once() for _ in range(2)))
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
        self.products: dict[Shape, int] = {}  # how many of each shape a run has

    @property
    def macs(self) -> int:
        return sum(m * n * k * count for (m, n, k), count in self.products.items())

    def sgemm(self) -> float:
        return sum(sgemm_seconds(shape) * count for shape, count in self.products.items())

    def use(self, shape: Shape, data: str = "normal") -> None:
        """Writes the operands of the runs that follow."""
        measure([sys.executable, "-c", OPERANDS, self.a, self.b, data, *map(str, shape)])
        self.products = {shape: 1}
        print(f"{'x'.join(map(str, shape))}, {data}")

    def run(self, design: str, *options: str, engine: str = "fast", threads: int = 1) -> Usage:
        work = [] if "--trace" in options else ["--a", self.a, "--b", self.b]
        how = ["--engine", engine, "--no-metrics", "--threads", str(threads)]
        return lpmac("--design", design, *work, *how, *options)

    def ratio(self, first: Callable[[], float], second: Callable[[], float]) -> float:
        """Of the best times of two measurements that take turns."""
        turns = [(first(), second()) for _ in range(self.runs)]
        return min(turn[0] for turn in turns) / min(turn[1] for turn in turns)

    def show(self, design: str, *options: str) -> float:
        turns = [(self.sgemm(), self.run(design, *options)) for _ in range(self.runs)]
        sgemm, usage = min(turn[0] for turn in turns), min(turn[1] for turn in turns)
        print(
            f"  {' '.join([design, *options[1:]]):44} {sgemm / usage.seconds:6.3f}x sgemm, "
            f"{self.macs / usage.seconds / 1e9:5.1f} of {self.macs / sgemm / 1e9:5.1f} GMAC/s, "
            f"{usage.megabytes:4.0f} MB",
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
        bench.products = {}
        for layer in json.loads(output)["layers"]:
            shape = (layer["m"], layer["n"], layer["k"])
            bench.products[shape] = bench.products.get(shape, 0) + layer["batch"]
        print(Path(trace).name)
        for design in HEADLINE:
            bench.show(design, "--trace", trace)


def scaling(bench: Bench) -> None:
    def elapsed(threads: int) -> Callable[[], float]:
        return lambda: bench.run(HEADLINE[1], threads=threads).elapsed

    def seconds(design: str, engine: str) -> Callable[[], float]:
        return lambda: bench.run(design, engine=engine).seconds

    side = round(bench.size / 10 ** (1 / 3))
    bench.use((side, side, side))
    small = bench.show(HEADLINE[1])
    bench.square()
    print(f"  ten times the MACs take {bench.show(HEADLINE[1]) / small:.1f} times as long")
    speedup = bench.ratio(elapsed(1), elapsed(2))
    print(f"  two threads are {speedup:.2f} times as fast, by the clock")
    bench.use((2048, 2048, 2048))
    for design in HEADLINE:
        ratio = bench.ratio(seconds(design, "model"), seconds(design, "fast"))
        print(f"  {design}: the model engine takes {ratio:.2f} times as long as the fast one")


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
    parser.add_argument("--runs", type=int, default=3)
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
