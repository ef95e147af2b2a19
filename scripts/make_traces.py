#!/usr/bin/env python3
"""Writes traces/*.toml from the published dimensions of each network.

Usage: scripts/make_traces.py [FOLDER]
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Layer(NamedTuple):
    name: str
    m: int
    n: int
    k: int
    batch: int = 1
    repeat: int = 1


def decoder(
    *,
    blocks: int,
    width: int,
    heads: int,
    hidden: int,
    gated: bool,
    vocabulary: int,
    tokens: int,
    context: int,
) -> Iterator[Layer]:
    """`tokens` new tokens that attend to `context` positions, and the logits of the last one."""
    head = width // heads
    yield Layer("attention.qkv", tokens, 3 * width, width, repeat=blocks)
    yield Layer("attention.scores", tokens, context, head, heads, blocks)
    yield Layer("attention.values", tokens, head, context, heads, blocks)
    yield Layer("attention.out", tokens, width, width, repeat=blocks)
    yield Layer("mlp.up", tokens, hidden * (2 if gated else 1), width, repeat=blocks)
    yield Layer("mlp.down", tokens, width, hidden, repeat=blocks)
    yield Layer("lm_head", 1, vocabulary, width)


def gpt2(tokens: int) -> Iterator[Layer]:
    return decoder(
        blocks=12,
        width=768,
        heads=12,
        hidden=3072,
        gated=False,
        vocabulary=50257,
        tokens=tokens,
        context=tokens,
    )


def llama2_7b(tokens: int, context: int) -> Iterator[Layer]:
    return decoder(
        blocks=32,
        width=4096,
        heads=32,
        hidden=11008,
        gated=True,
        vocabulary=32000,
        tokens=tokens,
        context=context,
    )


def deepseek_v3_moe(tokens: int) -> Iterator[Layer]:
    width, hidden, experts, chosen = 7168, 2048, 256, 8
    each = tokens * chosen // experts
    yield Layer("router", tokens, experts, width)
    yield Layer("shared.up", tokens, 2 * hidden, width)
    yield Layer("shared.down", tokens, width, hidden)
    yield Layer("experts.up", each, 2 * hidden, width, experts)
    yield Layer("experts.down", each, width, hidden, experts)


def resnet50() -> Iterator[Layer]:
    """Convolutions as GEMMs. A stage's stride is on its first 3x3 convolution (version 1.5)."""
    yield Layer("conv1", 112 * 112, 64, 7 * 7 * 3)
    side, channels = 56, 64
    for stage, (blocks, narrow) in enumerate([(3, 64), (4, 128), (6, 256), (3, 512)], start=1):
        out_side = side if stage == 1 else side // 2
        pixels, wide = out_side**2, 4 * narrow
        yield Layer(f"stage{stage}.shortcut", pixels, wide, channels)
        yield Layer(f"stage{stage}.first_reduce", side**2, narrow, channels)
        yield Layer(f"stage{stage}.reduce", pixels, narrow, wide, repeat=blocks - 1)
        yield Layer(f"stage{stage}.conv3x3", pixels, narrow, 9 * narrow, repeat=blocks)
        yield Layer(f"stage{stage}.expand", pixels, wide, narrow, repeat=blocks)
        side, channels = out_side, wide
    yield Layer("fc", 1, 1000, channels)


TRACES = {
    "gpt2": ("GPT-2 (124M), a prompt of 1024 tokens", gpt2(1024)),
    "llama2-7b-prefill": ("Llama-2-7B, a prompt of 2048 tokens", llama2_7b(2048, 2048)),
    "llama2-7b-decode": ("Llama-2-7B, one token with 1024 in the cache", llama2_7b(1, 1024)),
    "deepseek-v3-moe": (
        "One mixture-of-experts layer of DeepSeek-V3, 4096 tokens, evenly routed",
        deepseek_v3_moe(4096),
    ),
    "resnet50": ("ResNet-50, one 224x224 image", resnet50()),
}


def trace_text(description: str, layers: Iterator[Layer]) -> str:
    lines = [
        "# Written by scripts/make_traces.py.",
        "version = 1",
        f'description = "{description}"',
    ]
    for layer in layers:
        lines += ["", "[[layer]]", f'name = "{layer.name}"']
        lines += [f"{key} = {getattr(layer, key)}" for key in "mnk"]
        counts = {"batch": layer.batch, "repeat": layer.repeat}
        lines += [f"{key} = {count}" for key, count in counts.items() if count > 1]
    return "\n".join(lines) + "\n"


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "traces"
    folder.mkdir(exist_ok=True)
    for name, (description, layers) in TRACES.items():
        (folder / f"{name}.toml").write_text(trace_text(description, layers))


if __name__ == "__main__":
    main()
