"""Recording a model's matrix products as a trace. docs/traces.md has the format."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from lpmac._arrays import codes_of, save, write_atomically
from lpmac._core import InputError
from lpmac.torch._intercept import Interceptor, Site, native_product

_TENSOR_FILE = re.compile(r"\w+-[\dx]+-[\da-f]{32}\.npy")


class Capture(Interceptor):
    """The context manager that `capture` returns.

    `layers` has a row for each recorded product, with the keys of its `[[layer]]`.
    """

    def __init__(self, model: nn.Module, path: Path, patterns: list[str] | None) -> None:
        super().__init__(model, patterns or [])
        if path.suffix.lower() != ".toml" or path.is_dir():
            raise InputError(f"{path}: a trace is a file whose name ends in .toml")
        self.path = path.absolute()
        self.layers: list[dict[str, Any]] = []
        self._patterns = patterns
        self._folder = self.path.with_suffix(".tensors")
        self._earlier_files = self._files()

    def _files(self) -> set[Path]:
        return {path for path in self._folder.glob("*") if _TENSOR_FILE.fullmatch(path.name)}

    def _compute(self, site: Site, a: Tensor, b: Tensor, bias: Tensor | None) -> Tensor:
        wanted = self._patterns is None or [x for x in self._patterns if self._matches(site, x)]
        if wanted and not site.outer and self._undo is not None:
            # A weight is stored as the model holds it, so both passes share one file.
            transposed = b.stride(-1) > b.stride(-2)
            self.layers.append(
                {
                    "name": site.name,
                    "m": a.shape[-2],
                    "n": b.shape[-1],
                    "k": a.shape[-1],
                    "batch": a.shape[:-2].numel(),
                    "a": self._save(a),
                    "b": self._save(b.mT if transposed else b),
                    "transpose_b": transposed,
                }
            )
        return native_product(a, b, bias)

    def _save(self, tensor: Tensor) -> str:
        return f"{self._folder.name}/{save(codes_of(tensor, 'an operand'), self._folder)}"

    def _finish(self, succeeded: bool) -> None:
        """Until the new trace is whole, an earlier one keeps all its tensors."""
        kept = self._earlier_files
        try:
            if succeeded:
                self._write()
                names = {
                    Path(row[side]).name.partition(":")[0] for row in self.layers for side in "ab"
                }
                kept = self._earlier_files = {self._folder / name for name in names}
        finally:
            for path in self._files() - kept:
                path.unlink()

    def _write(self) -> None:
        if not self.layers:
            advice = (
                "run the model inside the block"
                if self._patterns is None
                else f"none matches {self._patterns}"
            )
            if self.missed:
                advice = f"those that ran cannot be captured: {self.missed[0]['op']}"
            raise InputError(f"{self.path}: no product was recorded; {advice}")
        lines = ["version = 1", f'description = "Captured from {type(self._model).__name__}"']
        for row in self.layers:
            lines += ["", "[[layer]]"]
            lines += [
                f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in row.items()
            ]
        write_atomically(self.path, lambda file: file.write("\n".join([*lines, ""]).encode()))


def capture(
    model: nn.Module, path: "str | os.PathLike[str]", *, layers: Iterable[str] | str | None = None
) -> Capture:
    """A context manager that records the matrix products of `model` as the trace `path`.

    Whatever runs in the block is recorded, a backward pass too. For NAME.toml, the tensors go to
    the folder NAME.tensors. `layers` keeps only the products whose names or modules match one of
    these shell patterns.
    """
    patterns = None if layers is None else [layers] if isinstance(layers, str) else list(layers)
    return Capture(model, Path(path), patterns)
