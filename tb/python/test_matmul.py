import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import torch
from conftest import assert_same_bits, cli

import lpmac


@pytest.mark.parametrize(
    "design", ["h100-e4m3", "deepseek-v3", "b200-nvfp4", "mi300-bf16", "qbmm-int8"]
)
def test_bits_are_those_of_the_command_line(abc, design):
    a, b, _ = abc
    cli("run", "--design", design, "--a", "a.npy", "--b", "b.npy", "--out", "d.npy")
    for engine in "fast", "reference", "model":
        assert_same_bits(lpmac.matmul(a, b, design, engine=engine), np.load("d.npy"))


def test_c_and_stochastic_rounding_are_those_of_the_command_line(abc):
    a, b, c = abc
    work = "--a", "a.npy", "--b", "b.npy", "--c", "c.npy"
    cli("run", "--design", "h100-e4m3", "--set", "accumulator.rounding=sr", *work, "--out", "d.npy")
    design = lpmac.Design("h100-e4m3", {"accumulator.rounding": "sr"})
    for threads in 0, 1:
        assert_same_bits(lpmac.matmul(a, b, design, c, threads=threads), np.load("d.npy"))


def unaligned(x):
    record = np.zeros(x.shape, [("pad", "u1"), ("value", x.dtype)])
    record["value"] = x
    return record["value"]


LAYOUTS = {
    "fortran": np.asfortranarray,
    "spaced": lambda x: np.repeat(np.repeat(x, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda x: x.astype(">f4"),
    "unaligned": unaligned,
    "read-only": lambda x: np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape),
    "float64": lambda x: x.astype(np.float64),
    "list": lambda x: x.tolist(),
    "torch": lambda x: torch.tensor(x.T.copy(), requires_grad=True).T,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_changes_no_bit(abc, layout):
    a, b, _ = abc
    d = lpmac.matmul(LAYOUTS[layout](a), LAYOUTS[layout](b), "deepseek-v3")
    assert isinstance(d, torch.Tensor if layout == "torch" else np.ndarray)
    assert_same_bits(d, lpmac.matmul(a, b, "deepseek-v3"))


@pytest.mark.parametrize(
    "name",
    """float16 bfloat16 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu
    float8_e4m3 float8_e3m4 float6_e2m3fn float4_e2m1fn int4 uint4 int8 uint8 int16 uint16 int32
    int64 bool""".split(),
)
def test_each_dtype_is_read_as_its_values(random, name):
    values = (
        1 + np.abs(random(6, 6)) if name.startswith("u") or "e8m0" in name else 2 * random(6, 6)
    )
    narrow = values.astype(getattr(ml_dtypes, name, name))
    expected = narrow.astype(np.float32) + 0
    assert_same_bits(lpmac.matmul(narrow.T, np.eye(6), "ieee-fp32"), expected.T)
    if hasattr(torch, name) and "4" not in name[-1:]:
        tensor = torch.from_numpy(expected).to(getattr(torch, name))
        assert_same_bits(lpmac.matmul(tensor.T, np.eye(6), "ieee-fp32"), expected.T)


@pytest.mark.parametrize(
    "left, right",
    [
        ((5,), (5,)),
        ((3, 5), (5,)),
        ((5,), (5, 4)),
        ((5,), (2, 5, 4)),
        ((2, 3, 5), (5,)),
        ((2, 3, 5), (5, 4)),
        ((3, 5), (2, 5, 4)),
        ((2, 1, 3, 5), (6, 5, 4)),
        ((0, 5), (5, 4)),
        ((3, 0), (0, 4)),
        ((3, 5), (5, 0)),
        ((0, 3, 5), (0, 5, 4)),
    ],
)
def test_shapes_follow_numpy(random, left, right):
    a, b = np.round(4 * random(*left)), np.round(4 * random(*right))
    c = np.round(4 * random(*(a @ b).shape))
    for design in "h100-bf16", "ieee-fp32":
        np.testing.assert_array_equal(lpmac.matmul(a, b, design, c), a @ b + c, strict=True)
    assert lpmac.matmul(a, b, "deepseek-v3").shape == c.shape


def test_batches_are_quantised_as_on_the_command_line(random):
    a, b = random(3, 5, 64) * np.float32([1, 10, 100])[:, None, None], random(3, 64, 4)
    settings = {"a.recipe": "fp8_tensor", "b.recipe": "fp8_tensor"}
    Path("design.toml").write_text(lpmac.Design("h100-e4m3", settings).to_toml())
    np.save("a.npy", a)
    for right in b, b[0]:
        np.save("b.npy", right)
        cli("run", "--design", "design.toml", "--a", "a.npy", "--b", "b.npy", "--out", "d.npy")
        assert_same_bits(lpmac.matmul(a, right, "design.toml"), np.load("d.npy").reshape(3, 5, 4))


def test_an_int32_sum_is_not_rounded_to_float32():
    design = lpmac.Design(
        "qbmm-int8", {"epilogue.stages": [], "a.scale.block": "none", "b.scale.block": "none"}
    )
    x = np.full(4097, 127, np.int8)
    assert lpmac.matmul(x, x, design) == 4097 * 127 * 127


@pytest.mark.parametrize(
    "change, error, message",
    [
        ({"b": np.ones((4, 2))}, ValueError, "columns must equal"),
        ({"a": 1.0}, ValueError, "scalar"),
        ({"a": np.ones((2, 2, 3)), "b": np.ones((3, 3, 2))}, ValueError, "broadcast"),
        ({"c": np.ones(3)}, ValueError, "does not fit"),
        ({"a": np.ones((2, 3), complex)}, TypeError, "complex128"),
        ({"a": None}, TypeError, "object"),
        ({"a": torch.ones(2, 3).to_sparse()}, TypeError, "dense"),
        ({"a": np.ma.masked_all((2, 3))}, TypeError, "masked"),
        ({"a": np.full((2, 3), 2**60 + 1)}, ValueError, "53 bits"),
        ({"design": "h100-bf61"}, lpmac.InputError, "h100-bf16"),
        ({"design": 3}, TypeError, "design"),
        ({"engine": "fats"}, ValueError, "fast"),
        ({"threads": -1}, ValueError, "threads"),
    ],
)
def test_bad_arguments_raise_ordinary_exceptions(change, error, message):
    with pytest.raises(error, match=message):
        lpmac.matmul(**{"a": np.ones((2, 3)), "b": np.ones((3, 2)), "design": "h100-bf16"} | change)


def test_design_is_that_of_the_command_line():
    design = lpmac.Design(
        "H100-E4M3", {"accumulator": {"fraction_bits": np.int64(16)}, "a.flush_subnormals": True}
    )
    sets = "--set", "accumulator.fraction_bits=16", "--set", "a.flush_subnormals=true"
    assert {"schema": 1} | design.to_dict() == cli("designs", "h100-e4m3", *sets)
    assert design["accumulator.fraction_bits"] == 16
    assert eval(repr(design), vars(lpmac).copy()) == design != lpmac.Design("h100-e4m3")
    assert lpmac.presets() == [row["name"] for row in cli("designs")["designs"]]
    with pytest.raises(lpmac.InputError, match="accumulator.fraction_bits"):
        lpmac.Design(design, {"accumulator.fraction_bit": 9})
    with pytest.warns(UserWarning, match="no effect"):
        lpmac.Design(design, {"accumulator.integer_bits": 20})


def test_every_preset_survives_pickling():
    for design in map(lpmac.Design, lpmac.presets()):
        copy = pickle.loads(pickle.dumps(design))
        assert (copy.to_dict(), hash(copy)) == (design.to_dict(), hash(design))


def test_threads_run_the_systemc_model_at_once_and_again(abc):
    a, b, _ = abc
    designs = [
        lpmac.Design("h100-e4m3", {"accumulator.fraction_bits": bits}) for bits in range(8, 20)
    ]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda design: lpmac.run(design, a, b), designs))
    assert results == [lpmac.run(design, a, b) for design in designs]
    assert len({result["total"]["accumulation_error"] for result in results}) > 6


def test_the_gil_is_released(random):
    a, b = random(64, 512), random(512, 256)
    worker = threading.Thread(
        target=lpmac.matmul, args=(a, b, "h100-bf16"), kwargs={"engine": "reference"}
    )
    ticks = 0
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        ticks += 1
    assert ticks > 10


INTERRUPTED = """
import numpy as np, lpmac
x = np.ones((4096, 4096), np.float32)
print(flush=True)
try:
    {}
except KeyboardInterrupt:
    print(lpmac.run("h100-bf16", gemm=(8, 8, 8))["total"]["macs"])
"""


@pytest.mark.parametrize(
    "endless",
    [
        "lpmac.matmul(x, x, 'h100-bf16', engine='reference')",
        "lpmac.run('h100-bf16', x, x, engine='reference', no_metrics=True)",
        "lpmac.run('h100-bf16', gemm=(2**17, 2**17, 2**18), timing_only=True)",
        "lpmac.sweep('h100-bf16', {'seed': '1..64'}, gemm=(512, 512, 4096), engine='reference')",
    ],
)
def test_ctrl_c_ends_a_call_and_leaves_the_package_usable(endless):
    with subprocess.Popen(
        [sys.executable, "-c", INTERRUPTED.format(endless)],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        try:
            child.stdout.readline()
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=30)[0] == "512\n"
        finally:
            child.kill()
