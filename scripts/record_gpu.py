#!/usr/bin/env python3
"""Runs dot products on a GPU through PyTorch and writes a vector file for `lpmac identify`.

    lpmac identify --design h100-bf16 --probe probe.safetensors
    scripts/record_gpu.py probe.safetensors recorded.safetensors
    lpmac identify recorded.safetensors

The file records what the library call did: the matrix unit, and whatever the library's kernel
does around it. Needs the packages torch and safetensors.
"""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

DTYPES = {
    "fp32": torch.float32,
    "tf32": torch.float32,
    "bf16": torch.bfloat16,
    "fp16": torch.float16,
    "e4m3": torch.float8_e4m3fn,
    "e5m2": torch.float8_e5m2,
    "e4m3fnuz": torch.float8_e4m3fnuz,
    "e5m2fnuz": torch.float8_e5m2fnuz,
    "int8": torch.int8,
    "int32": torch.int32,
}

# Vectors a call. Each is one element on the diagonal of a square product, which is large enough
# for the library to choose its matrix unit.
TILE = 256


class InputError(Exception):
    """Bad usage or input."""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("inputs", type=Path, help="a probe, or any vector file")
    parser.add_argument("out", type=Path, help="the vector file to write")
    parser.add_argument("--device", default="cuda", help="a PyTorch device (default cuda)")
    parser.add_argument(
        "--format", type=str.lower, choices=DTYPES, help="of a and b (default: the file's)"
    )
    parser.add_argument(
        "--out-format", type=str.lower, choices=DTYPES, help="of c and d (default: the file's)"
    )
    return parser.parse_args()


def read_inputs(path: Path) -> tuple[dict[str, torch.Tensor], dict[str, str]]:
    with safe_open(path, "pt") as file:
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        metadata = file.metadata() or {}
    if "a_scale" in tensors or "b_scale" in tensors:
        raise InputError(f"{path} has block scales, which this script cannot run")
    if not {"a", "b", "c"} <= tensors.keys():
        raise InputError(f"{path} needs the tensors a, b and c")
    a, b, c = (tensors[name] for name in "abc")
    if a.ndim != 2 or a.numel() == 0 or a.shape != b.shape or c.shape != a.shape[:1]:
        raise InputError(f"{path}: a and b must be n x k, and c must have n values")
    return tensors, metadata


def format_of(chosen: str | None, named: str | None, tensor: torch.Tensor) -> str:
    stored = (name for name, dtype in DTYPES.items() if dtype == tensor.dtype)
    name = chosen or named or next(stored, str(tensor.dtype))
    if name not in DTYPES:
        raise InputError(f"cannot run {name}; --format takes one of {', '.join(DTYPES)}")
    return name


def operand(values: torch.Tensor, name: str) -> torch.Tensor:
    """The values in the format's dtype, with K padded as the one-byte kernels need."""
    wide = values.double()
    if DTYPES[name].itemsize == 1:
        wide = torch.nn.functional.pad(wide, (0, -wide.shape[1] % 16))
    narrow = wide.to(DTYPES[name])
    if not torch.allclose(narrow.double(), wide, rtol=0, atol=0, equal_nan=True):
        raise InputError(f"the operands are not all values of {name}; name their --format")
    return narrow


def product(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
    """a·bᵀ + c in c's dtype. The one-byte kernels take no c."""
    if a.dtype == torch.int8:
        return torch._int_mm(a, b.T)
    if a.dtype.itemsize == 1:
        one = torch.ones((), device=a.device)
        return torch._scaled_mm(a, b.T, one, one, out_dtype=c.dtype, use_fast_accum=True)
    if c.dtype == a.dtype:
        return torch.addmm(c, a, b.T)
    return torch.addmm(c, a, b.T, out_dtype=c.dtype)


def run(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor, device: torch.device) -> torch.Tensor:
    """Every tile is full, so that the library takes the same kernel for all of them."""
    results = []
    for first in range(0, len(c), TILE):
        rows = torch.arange(first, first + TILE) % len(c)
        tiles = (tile.to(device) for tile in (a[rows], b[rows], torch.diag(c[rows])))
        results.append(product(*tiles).diagonal().cpu())
    return torch.cat(results)[: len(c)].contiguous()


def write_atomically(path: Path, content: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        os.replace(draft, path)


def record(arguments: argparse.Namespace) -> str:
    device = torch.device(arguments.device)
    if device.type == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch sees no CUDA device; --device cpu records the CPU instead")
    tensors, metadata = read_inputs(arguments.inputs)
    if arguments.out.exists() and arguments.out.samefile(arguments.inputs):
        raise InputError(f"{arguments.out} would overwrite the inputs; name another file")
    names = [format_of(arguments.format, metadata.get(f"{x}_format"), tensors[x]) for x in "ab"]
    a, b = (operand(tensors[x], name) for x, name in zip("ab", names, strict=True))

    result = format_of(arguments.out_format, metadata.get("d_format"), tensors["c"])
    if a.dtype == torch.int8:
        result = "int32"
    elif device.type == "cpu" and a.dtype.itemsize == 2 and not arguments.out_format:
        result = names[0]  # PyTorch has no wider output for these on the CPU.
    c = tensors["c"].to(DTYPES[result])
    if a.dtype.itemsize == 1:
        c = torch.zeros_like(c)

    torch.backends.cuda.matmul.allow_tf32 = names[0] == "tf32"
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    d = run(a, b, c, device)

    unit = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    source = f"recorded on {unit} through PyTorch {torch.__version__}"
    content = save({"a": a, "b": b, "c": c, "d": d}, {"version": "1", "source": source})
    write_atomically(arguments.out, content)
    return f"{len(d)} vectors of {names[0]} into {result}, {source}"


def main() -> int:
    try:
        print(record(parse_arguments()))
    except (InputError, OSError, SafetensorError) as error:
        print(f"record_gpu.py: {error}", file=sys.stderr)
        return 2
    except (RuntimeError, TypeError) as error:
        print(f"record_gpu.py: PyTorch failed: {str(error).splitlines()[0]}", file=sys.stderr)
        return 3
    return 0


if __name__ == "__main__":
    sys.exit(main())
