"""scripts/record_gpu.py, on the CPU device."""

import runpy
import sys

import pytest
import torch
from conftest import ROOT, cli
from safetensors.torch import load_file, save_file


@pytest.fixture
def record(monkeypatch):
    """Records in.safetensors into out.safetensors, and returns the exit status."""

    def run(*options):
        words = ["record_gpu.py", "in.safetensors", "out.safetensors", "--device", "cpu", *options]
        monkeypatch.setattr(sys, "argv", words)
        return runpy.run_path(str(ROOT / "scripts/record_gpu.py"))["main"]()

    return run


@pytest.mark.parametrize(
    "name, dtype, result",
    [
        ("int8", torch.int8, torch.int32),
        ("e4m3", torch.float8_e4m3fn, torch.float32),
        ("bf16", torch.bfloat16, torch.bfloat16),
    ],
)
def test_each_vector_gets_its_own_dot_product(record, name, dtype, result):
    # Small integers, so that every order of summing gives the same result.
    torch.manual_seed(0)
    a, b = torch.randint(-3, 4, (2, 300, 20)).float()
    save_file({"a": a, "b": b.clone(), "c": torch.ones(300)}, "in.safetensors")
    assert record("--format", name) == 0
    out = load_file("out.safetensors")
    assert (out["a"].dtype, out["d"].dtype) == (dtype, result)
    assert torch.equal(out["d"].float(), (a * b).sum(1) + out["c"].float())


def test_a_probe_becomes_a_recording_that_identifies_the_unit(record):
    integers = ["a.format=int8", "b.format=int8", "dot.kind=integer"]
    settings = [word for setting in integers for word in ("--set", setting)]
    cli("identify", "--design", "ieee-fp32", *settings, "--probe", "in.safetensors")
    assert record() == 0
    assert cli("identify", "out.safetensors")["matches"][0]["dot"]["kind"] == "integer"


def test_operands_outside_the_format_are_refused(record, capsys):
    a = torch.full((2, 4), 0.1)
    save_file({"a": a, "b": a.clone(), "c": torch.zeros(2)}, "in.safetensors")
    assert record("--format", "fp16") == 2
    assert "not all values of fp16" in capsys.readouterr().err
