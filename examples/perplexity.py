#!/usr/bin/env python3
"""A language model's perplexity with every matrix product on a modelled array."""

import argparse
import contextlib
import math
import sys
from pathlib import Path
from typing import Any

import torch
import transformers

import lpmac.torch


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a Hugging Face name or a local folder")
    parser.add_argument("text", type=Path, help="a UTF-8 file; runs of white space count as one")
    parser.add_argument("designs", nargs="+", metavar="DESIGN", help="presets or design files")
    parser.add_argument("--widths", nargs="+", type=int, help="values of accumulator.fraction_bits")
    parser.add_argument("--native", nargs="+", metavar="PATTERN", help="layers to leave to PyTorch")
    parser.add_argument("--tokens", type=int, default=2048, help="how much text; default: 2048")
    parser.add_argument("--window", type=int, default=1024, help="tokens a pass; default: 1024")
    return parser.parse_args()


@torch.no_grad()
def perplexity(model: Any, windows: list[torch.Tensor]) -> float:
    """Each window stands alone, and all its tokens but the first are predicted."""
    loss = 0.0
    for ids in windows:
        logits = model(ids[None], use_cache=False).logits[0, :-1].float()
        loss += torch.nn.functional.cross_entropy(logits, ids[1:], reduction="sum").item()
    mean = loss / sum(len(ids) - 1 for ids in windows)
    return math.inf if mean > 700 else math.exp(mean)


def main(arguments: argparse.Namespace) -> None:
    settings = [{"accumulator.fraction_bits": bits} for bits in arguments.widths or []] or [{}]
    designs = [lpmac.Design(name, keys) for name in arguments.designs for keys in settings]
    native = dict.fromkeys(arguments.native or [])
    text = " ".join(arguments.text.read_text(encoding="utf-8-sig").split())

    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    model = transformers.AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32)
    ids = torch.tensor(tokenizer(text, verbose=False).input_ids[: max(arguments.tokens, 0)])
    window = min(arguments.window, getattr(model.config, "max_position_embeddings", sys.maxsize))
    if min(len(ids), window) < 2:
        raise ValueError("the text, --tokens and --window must each have 2 tokens or more")

    print(f"{len(ids)} tokens in windows of {window}\n")
    print(f"{'design':<16}{'fraction_bits':>14}{'perplexity':>14}")
    for design in [None, *designs]:
        with contextlib.ExitStack() as stack:
            if design:
                stack.enter_context(lpmac.torch.emulate(model, design, overrides=native))
            value = perplexity(model, list(ids.split(window)))
        name, bits = (
            (design.name, design["accumulator.fraction_bits"]) if design else ("PyTorch", "-")
        )
        print(f"{name:<16}{bits:>14}{value:>14.4f}", flush=True)


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except (OSError, ValueError) as error:
        print(f"perplexity.py: {error}", file=sys.stderr)
        sys.exit(2)
