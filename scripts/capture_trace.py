#!/usr/bin/env python3
"""Captures the matrix products of a Hugging Face model, with real tensors, as an lpmac trace.

It needs lpmac[transformers]. For example:

    scripts/capture_trace.py distilbert/distilgpt2 --backward
    lpmac run --design deepseek-v3 --trace distilgpt2.toml --sample 4096
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

import lpmac.torch

DEFAULT_TEXT = Path("/usr/share/common-licenses/GPL-3")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", help="a Hugging Face name or a local folder")
    parser.add_argument("--out", type=Path, help="the trace; default: the model's name, as .toml")
    parser.add_argument("--text", type=Path, help=f"a text model's input; default: {DEFAULT_TEXT}")
    parser.add_argument("--tokens", type=int, default=128, help="how much of it; default: 128")
    parser.add_argument("--image", type=Path, help="an image model's input; default: a fractal")
    parser.add_argument("--backward", action="store_true", help="record the backward pass too")
    parser.add_argument(
        "--layers", action="append", metavar="PATTERN", help="record only these, such as '*.mlp'"
    )
    return parser.parse_args()


def load_model(name: str) -> Any:
    """With the head that the checkpoint was saved with."""
    config = transformers.AutoConfig.from_pretrained(name)
    kind: Any = transformers.AutoModel
    if config.model_type == "timm_wrapper":
        kind = transformers.AutoModelForImageClassification
    elif config.architectures:
        kind = getattr(transformers, config.architectures[0], kind)
    return kind.from_pretrained(name).eval()


def text_inputs(model: Any, arguments: argparse.Namespace) -> dict[str, Any]:
    path = arguments.text or DEFAULT_TEXT
    limit = getattr(model.config, "max_position_embeddings", sys.maxsize)
    if arguments.image:
        raise ValueError("this model reads text; give --text, not --image")
    if not 2 <= arguments.tokens <= limit:
        raise ValueError(f"--tokens is {arguments.tokens}, and this model takes 2 to {limit}")
    text = " ".join(path.read_text(encoding="utf-8-sig").split())
    if not text:
        raise ValueError(f"{path} holds no text")
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    ids = tokenizer(
        text, truncation=True, max_length=arguments.tokens, return_tensors="pt"
    ).input_ids
    if model.config.is_encoder_decoder:
        return {"input_ids": ids, "decoder_input_ids": ids}
    return {"input_ids": ids}


def image_inputs(model: Any, arguments: argparse.Namespace) -> dict[str, Any]:
    if arguments.text:
        raise ValueError("this model reads images; give --image, not --text")
    if arguments.image:
        image = Image.open(arguments.image).convert("RGB")
    else:
        print("note: the input is a fractal; --image gives typical activations", file=sys.stderr)
        image = Image.effect_mandelbrot((512, 512), (-2, -1.25, 0.5, 1.25), 30).convert("RGB")
    processor = transformers.AutoImageProcessor.from_pretrained(arguments.model)
    return {"pixel_values": processor(image, return_tensors="pt").pixel_values.to(model.dtype)}


def loss_of(model: Any, inputs: dict[str, Any], output: Any) -> Any:
    """A language model predicts the next token. Others have no labels here, so a classifier's
    label is its own choice, and a model without logits shrinks its output."""
    logits = getattr(output, "logits", None)
    if logits is None:
        return output[0].float().square().mean()
    if model.can_generate() and "input_ids" in inputs:
        return torch.nn.functional.cross_entropy(logits[0, :-1].float(), inputs["input_ids"][0, 1:])
    logits = logits.flatten(0, -2).float()
    return torch.nn.functional.cross_entropy(logits, logits.argmax(-1))


def capture(arguments: argparse.Namespace) -> None:
    transformers.logging.disable_progress_bar()
    model = load_model(arguments.model)
    readers = {"input_ids": text_inputs, "pixel_values": image_inputs}
    if model.main_input_name not in readers:
        raise ValueError(
            f"this model reads {model.main_input_name}; call lpmac.torch.capture with an input"
        )
    inputs = readers[model.main_input_name](model, arguments)
    out = arguments.out or Path(f"{Path(arguments.model).resolve().name}.toml")
    trace = lpmac.torch.capture(model, out, layers=arguments.layers)
    with trace, torch.set_grad_enabled(arguments.backward):
        output = model(**inputs)
        if arguments.backward:
            loss_of(model, inputs, output).backward()
    macs = sum(row["batch"] * row["m"] * row["n"] * row["k"] for row in trace.layers)
    print(f"{out}: {len(trace.layers)} products, {macs / 1e9:.3g} GMAC")


if __name__ == "__main__":
    try:
        capture(parse_arguments())
    except (OSError, ValueError) as error:
        print(f"capture_trace.py: {error}", file=sys.stderr)
        sys.exit(2)
