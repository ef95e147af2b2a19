import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

import lpmac

ROOT = Path(__file__).parents[2]


def output_of(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def cli(*words):
    """What the command line prints with --json."""
    return json.loads(output_of(lpmac._PROGRAM, *words, "--json"))


def assert_same_bits(x, y):
    x, y = np.asarray(x), np.asarray(y)
    assert (x.dtype, x.shape) == (y.dtype, y.shape)
    assert np.ascontiguousarray(x).tobytes() == np.ascontiguousarray(y).tobytes()


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def random():
    generator = np.random.default_rng(7)
    return lambda *shape: generator.standard_normal(shape, np.float32)


@pytest.fixture
def abc(random):
    """Operands, which are also in a.npy, b.npy and c.npy."""
    arrays = random(19, 200), random(200, 37), random(37)
    for name, array in zip("abc", arrays, strict=True):
        np.save(name, array)
    return arrays
