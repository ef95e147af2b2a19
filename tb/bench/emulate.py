#!/usr/bin/env python3
"""Times a language model's forward pass under lpmac.torch.emulate against PyTorch's own fp32.

Both run on the same threads, in turns, and the least time of each counts.
"""

import argparse
import time
from collections.abc import Callable

import torch
import transformers

import lpmac.torch


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    cpu, wall = time.process_time(), time.perf_counter()
    work()
    return time.process_time() - cpu, time.perf_counter() - wall


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert/distilgpt2")
    parser.add_argument("--design", default="h100-bf16")
    parser.add_argument("--text", default="/usr/share/common-licenses/GPL-3")
    parser.add_argument("--tokens", type=int, default=1024)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()

    torch.set_num_threads(arguments.threads)
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    with open(arguments.text, encoding="utf-8") as file:
        text = " ".join(file.read().split())
    ids = tokenizer(
        text, truncation=True, max_length=arguments.tokens, return_tensors="pt"
    ).input_ids

    runs: dict[str, list[tuple[float, float]]] = {"PyTorch": [], "first pass": [], "later pass": []}
    for _ in range(arguments.runs):
        runs["PyTorch"].append(seconds(lambda: model(ids)))
        with lpmac.torch.emulate(model, arguments.design):
            runs["first pass"].append(seconds(lambda: model(ids)))  # it quantises the weights
            runs["later pass"].append(seconds(lambda: model(ids)))

    print(
        f"{arguments.model}, {ids.numel()} tokens, {arguments.design}, {arguments.threads} threads"
    )
    print(f"{'':<12}{'CPU s':>8}{'ratio':>8}{'wall s':>8}{'ratio':>8}")
    best = {
        name: [min(clock) for clock in zip(*times, strict=True)] for name, times in runs.items()
    }
    for name, own in best.items():
        cells = (f"{x:>8.2f}{x / base:>8.1f}" for x, base in zip(own, best["PyTorch"], strict=True))
        print(f"{name:<12}{''.join(cells)}")


if __name__ == "__main__":
    main()
