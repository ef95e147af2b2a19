"""Installing as a user would. Each test compiles the whole library."""

import json
import os
import sys
from pathlib import Path

import pytest
from conftest import ROOT, output_of

pytestmark = pytest.mark.skipif(
    "LPMAC_LONG" not in os.environ, reason="needs scripts/test.sh --long"
)

MAIN_JOB = """
import importlib.resources, json, sys
import numpy as np
import lpmac

assert lpmac.__file__.startswith(sys.prefix)
assert importlib.resources.files("lpmac").joinpath("py.typed").is_file()
assert lpmac.matmul(np.ones((2, 64)), np.ones((64, 2)), "deepseek-v3", engine="model")[0, 0] > 63
vary = {"accumulator.fraction_bits": "12..13"}
print(json.dumps(lpmac.sweep("h100-e4m3", vary, trace="gpt2", sample=64, out="python")))
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_environment_runs_the_main_job(source, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    output_of(sys.executable, "-m", "venv", "venv")
    tools = Path("venv/bin").absolute()
    if source == "wheel":
        output_of(tools / "pip", "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
        output_of(tools / "pip", "install", *Path("dist").glob("lpmac-*.whl"))
    else:
        commit = output_of("git", "rev-parse", "HEAD", cwd=ROOT).strip()
        output_of(tools / "pip", "install", f"git+{ROOT.as_uri()}@{commit}")

    words = "--design h100-e4m3 --vary accumulator.fraction_bits=12..13 --trace gpt2 --sample 64"
    shell = json.loads(
        output_of(tools / "lpmac", "sweep", *words.split(), "--out", "shell", "--json")
    )
    assert json.loads(output_of(tools / "python", "-c", MAIN_JOB)) == shell
    assert [point["status"] for point in shell["points"]] == ["ok", "ok"]
    assert Path("python/report.html").exists()
