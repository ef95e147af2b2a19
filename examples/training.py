#!/usr/bin/env python3
"""Trains a small network in several precisions, and counts the gradients and updates each loses.

A student is fine-tuned to a teacher whose weights differ a little. Every product, forward and
backward, runs on a modelled H100; activation functions and the optimiser's state stay in fp32.
"""

import argparse
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

import lpmac
import lpmac.torch

WIDTHS = [32, 64, 64, 32]
BATCH = 128
# A large job averages its loss over many devices, which is what makes its gradients small.
DEVICES = 64
LEARNING_RATE = 2e-4


@dataclass
class Recipe:
    name: str
    design: lpmac.Design | None
    weights: str  # the format that holds the weights between steps
    loss_scaling: bool = False


def recipes() -> list[Recipe]:
    # The epilogue rounds each result as storing it in memory would.
    fp16 = lpmac.Design("h100-fp16", {"epilogue.stages": ["cast:fp16"]})
    bf16 = lpmac.Design("h100-bf16", {"epilogue.stages": ["cast:bf16"]})
    fp8 = lpmac.Design("deepseek-v3", {"epilogue.stages": ["cast:bf16"]})
    return [
        Recipe("fp32 (PyTorch)", None, "fp32"),
        Recipe("fp16", fp16, "fp16"),
        Recipe("fp16, master weights", fp16, "fp32"),
        Recipe("fp16, loss scaling", fp16, "fp16", loss_scaling=True),
        Recipe("fp16, loss scaling, master weights", fp16, "fp32", loss_scaling=True),
        Recipe("bf16", bf16, "bf16"),
        Recipe("bf16, master weights", bf16, "fp32"),
        Recipe("block-scaled fp8, master weights", fp8, "fp32"),
    ]


def network() -> nn.Module:
    layers = [(nn.Linear(*sizes, bias=False), nn.Tanh()) for sizes in pairwise(WIDTHS)]
    return nn.Sequential(*[module for layer in layers for module in layer][:-1])


def store_weights(model: nn.Module, format: str) -> torch.Tensor:
    weights: torch.Tensor = lpmac.cast(parameters_to_vector(model.parameters()), format)
    vector_to_parameters(weights.clone(), model.parameters())
    return weights


def lost_gradients(emulation: lpmac.torch.Emulation) -> int:
    """Non-zero gradients that became zero, entering a product or leaving one.

    A layer's gradient enters both its backward products, so only one of them counts it.
    """
    backward = [row for row in emulation.products if row["phase"] != "forward" and row["design"]]
    entering = sum(row["counts.a.underflowed"] for row in backward if row["phase"] == "weight_grad")
    return int(entering + sum(row["counts.epilogue.underflowed"] for row in backward))


def train(recipe: Recipe, steps: int) -> str:
    torch.manual_seed(0)
    teacher, student = network().requires_grad_(False), network()
    goal = parameters_to_vector(teacher.parameters())
    vector_to_parameters(goal + 0.005 * torch.randn_like(goal), student.parameters())
    weights = store_weights(student, recipe.weights)
    optimizer = torch.optim.Adam(student.parameters(), eps=1e-16)
    # On an overflow it skips the step and halves the scale; 50 clean steps double it.
    scaler = torch.amp.GradScaler("cpu", 2.0**38, growth_interval=50, enabled=recipe.loss_scaling)
    emulation = lpmac.torch.emulate(student, recipe.design, threads=1)
    skipped = lost_updates = 0

    for step in range(steps):
        x = torch.randn(BATCH, WIDTHS[0])
        target, scale = teacher(x), scaler.get_scale()
        optimizer.zero_grad()
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
        with emulation:
            scaler.scale(nn.functional.mse_loss(student(x), target) / DEVICES).backward()
        scaler.step(optimizer)
        scaler.update()
        if scaler.get_scale() < scale:
            skipped += 1
            continue
        # An update is lost if it is less than half an ulp of its weight.
        moving = parameters_to_vector(optimizer.state[p]["exp_avg"] for p in student.parameters())
        before, weights = weights, store_weights(student, recipe.weights)
        lost_updates += int(((weights == before) & (moving != 0)).sum())

    x = torch.randn(4096, WIDTHS[0])
    error = ((student(x) - teacher(x)).norm() / teacher(x).norm()).item()
    gradients = steps * (BATCH * sum(WIDTHS[1:]) + len(weights))
    updates = max(steps - skipped, 1) * len(weights)
    scaling = f"{skipped:>9}{scaler.get_scale():>12.3g}" if recipe.loss_scaling else ""
    return (
        f"{recipe.name:<36}{error:>8.4f}{lost_gradients(emulation) / gradients:>16.2%}"
        f"{lost_updates / updates:>14.2%}{scaling}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300)
    steps = parser.parse_args().steps
    if steps < 1:
        parser.error("--steps must be 1 or more")
    torch.set_num_threads(1)
    print(
        f"{'recipe':<36}{'error':>8}{'lost gradients':>16}{'lost updates':>14}  skipped  last scale"
    )
    for recipe in recipes():
        print(train(recipe, steps), flush=True)


if __name__ == "__main__":
    main()
