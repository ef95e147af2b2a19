"""Functions that run the command line's own commands, so that both give the same results."""

import hashlib
import json
import os
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from lpmac import _core
from lpmac._arrays import Codes, codes_of, like, save, write_atomically
from lpmac._cluster import compute_on_cluster
from lpmac._design import Design, DesignLike, Settings, flattened, is_list, value_text

Result: TypeAlias = dict[str, Any]
PathLike: TypeAlias = "str | os.PathLike[str]"

_TENSOR_OPTIONS = {"a", "b", "c", "a-scale", "b-scale", "in"}
_FILE_OPTIONS = {"design", "trace", "liberty"}
_SEPARATORS = {"gemm": "x", "shard": "/"}


class _Call:
    """The words of a command. What must be a file goes into `folder`.

    A `portable` call needs neither this process's memory nor its working directory.
    """

    def __init__(self, command: str, folder: PathLike = "", portable: bool = False) -> None:
        self.command = command
        self.folder = Path(folder)
        self.portable = portable
        self.words = ["--json"]
        self.arrays: dict[str, Codes] = {}

    def add(self, options: Mapping[str, Any]) -> None:
        for keyword, value in options.items():
            name = keyword.replace("_", "-")
            if name == "help":
                raise TypeError(f"use help(lpmac.{self.command}), or `lpmac {self.command} --help`")
            if isinstance(value, bool | np.bool_):
                self.words += [f"--{name}"] if value else []
            elif name == "set" and value is not None:
                self.words += [f"--set={key}={value_text(item)}" for key, item in flattened(value)]
            elif value is not None:
                self.words.append(f"--{name}={self._text(name, value)}")

    def add_design(self, design: "DesignLike | None") -> None:
        if isinstance(design, Design) and design._is_reproducible():
            self.words.append(f"--design={design._source}")
            self.words += [f"--set={key}={value}" for key, value in design._settings]
        else:
            self.add({"design": design})

    def axis_text(self, key: str, values: Any) -> str:
        if not is_list(values):
            values = (
                values.split(",") if isinstance(values, str) and key in _FILE_OPTIONS else [values]
            )
        nested = key not in _SEPARATORS
        return ",".join(
            f"[{value_text(value)}]" if nested and is_list(value) else self._text(key, value)
            for value in values
        )

    def _text(self, name: str, value: Any) -> str:
        if isinstance(value, Design):
            return self._design_file(value)
        if name in _TENSOR_OPTIONS and not isinstance(value, str | os.PathLike):
            codes = codes_of(value, name)
            if self.portable:
                return str(self.folder / save(codes, self.folder))
            self.arrays[f"<{name}>"] = codes
            return f"<{name}>"
        if name in _SEPARATORS and is_list(value):
            return _SEPARATORS[name].join(map(str, value))
        text = value_text(value)
        file = name in _TENSOR_OPTIONS or (name in _FILE_OPTIONS and os.path.isfile(text))
        return os.path.abspath(text) if self.portable and file else text

    def _design_file(self, design: Design) -> str:
        if not design._settings and design._is_reproducible():
            return design._source
        text = design.to_toml().encode()
        path = self.folder / f"design-{hashlib.sha256(text).hexdigest()[:16]}.toml"
        write_atomically(path, lambda file: file.write(text))
        return str(path)

    def run(self, progress: bool = False, depth: int = 3) -> tuple[Result, Any]:
        text, notes, values = _core.call_command(self.command, self.words, self.arrays, progress)
        for note in notes:
            warnings.warn(note, stacklevel=depth)
        return json.loads(text), values


def _convert(command: str, values: Any, options: Settings, narrow: bool, summary: bool) -> Any:
    if isinstance(values, str | os.PathLike):
        raise TypeError(f"{command} takes numbers or an array, not {type(values).__name__}")
    call = _Call(command)
    call.add(
        {**options, "in": values if values is not None else np.array(None), "out": _core.memory_out}
    )
    fields, flat = call.run(depth=4)
    array = flat.reshape(call.arrays["<in>"].bits.shape)
    result = like(array.astype(np.float32) if narrow else array, values)
    return (result, fields) if summary else result


def cast(
    values: Any,
    format: str,
    rounding: str = "rne",
    overflow: str | None = None,
    *,
    flush_subnormals: bool = False,
    seed: int = 0,
    summary: bool = False,
) -> Any:
    """`values` rounded to `format`, as float32, or as float64 if float32 cannot hold the format.

    With `summary` it returns a pair, whose second has the fields of `lpmac cast --in T --json`.
    """
    options = {
        "format": format,
        "rounding": rounding,
        "overflow": overflow,
        "flush_subnormals": bool(flush_subnormals),
        "seed": seed,
    }
    return _convert("cast", values, options, _core.float32_holds(format), summary)


def quantize(
    values: Any, recipe: str, settings: Settings | None = None, *, summary: bool = False
) -> Any:
    """`values` quantised in blocks along the last axis and dequantised, as float32.

    `settings` refine the recipe with keys of `[a]`. With `summary` it returns a pair, whose second
    has the fields of `lpmac quantize --json`.
    """
    return _convert("quantize", values, {"recipe": recipe, "set": settings}, True, summary)


def run(design: DesignLike, a: Any = None, b: Any = None, c: Any = None, **options: Any) -> Result:
    """Accuracy and timing of one design: the fields of `lpmac run --json`.

    The work is `a` and `b` (arrays or files), `gemm=(m, n, k)` or `trace=`. Any other option of
    the command is a keyword, with `_` for `-`: `timing_only=True`, `sample=4096`, `engine="fast"`.
    """
    with tempfile.TemporaryDirectory(prefix="lpmac-") as scratch:
        call = _Call("run", scratch)
        call.add_design(design)
        call.add({"a": a, "b": b, "c": c, **options})
        return call.run()[0]


def search(
    design: DesignLike,
    minimize: str,
    max_error: float,
    *,
    values: Iterable[Any] | str | None = None,
    progress: bool = False,
    **options: Any,
) -> Result:
    """The least value of a key within an error budget: the fields of `lpmac search --json`.

    The result's `value` is None if no candidate fits. Work and options are as for `run`.
    """
    with tempfile.TemporaryDirectory(prefix="lpmac-") as scratch:
        call = _Call("search", scratch)
        call.add_design(design)
        candidates = None if values is None else call.axis_text(minimize, values)
        call.add({"minimize": minimize, "max_error": max_error, "values": candidates, **options})
        return call.run(progress)[0]


def sweep(
    design: "DesignLike | None" = None,
    vary: Settings | None = None,
    *,
    out: "PathLike | None" = None,
    file: "PathLike | None" = None,
    tie: Iterable[Iterable[str] | str] = (),
    client: Any = None,
    shards: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Result:
    """A grid of designs: the fields of `lpmac sweep --json`, whose `points` are the table's rows.

    `vary` maps keys to their values, as lists or as text such as "8..23". `out` is the sweep's
    folder, `file` a sweep file, and `tie` has the groups of keys that move in step. Work and
    options are as for `run`. With a Dask `client`, its workers compute the sweep as `shards` tasks;
    they must see `out` and the files of the work under the same paths as this process.
    """
    if client is None and shards is not None:
        raise _core.InputError("shards needs a Dask client")
    if client is not None and (out is None or options.get("shard") is not None):
        raise _core.InputError("a sweep on a cluster needs out=, a shared folder, and no shard=")
    axes = [(key, list(x) if is_list(x) else x) for key, x in flattened(vary or {})]
    groups: list[Iterable[str]] = [tie] if isinstance(tie, str) else list(tie)
    if groups and all(isinstance(key, str) and "," not in key for key in groups):
        groups = [value_text(groups)]

    def described(call: _Call, more: Settings) -> _Call:
        if file is not None:
            call.words.append(os.path.abspath(file) if call.portable else os.fspath(file))
        call.add_design(design)
        call.words += [f"--vary={key}={call.axis_text(key, values)}" for key, values in axes]
        call.words += [f"--tie={value_text(group)}" for group in groups]
        call.add({**options, **more})
        return call

    with tempfile.TemporaryDirectory(prefix="lpmac-") as scratch:
        folder = Path(scratch if out is None else out)
        if client is not None:
            shared = folder.absolute()
            shared.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".inputs-", dir=shared) as inputs:
                # A Dask worker runs a task on each of its threads.
                more = {"out": shared, "threads": options.get("threads", 1)}
                words = described(_Call("sweep", inputs, portable=True), more).words
                for note in compute_on_cluster(client, words, inputs, shards, progress):
                    warnings.warn(note, stacklevel=2)
        return described(_Call("sweep", folder / "designs"), {"out": folder}).run(progress)[0]
