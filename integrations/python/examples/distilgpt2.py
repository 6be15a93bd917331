"""Fine-tunes distilgpt2 for a few steps under `watch`, checks the statistics, and plots them.

Usage: distilgpt2.py [PLOT.png]. It needs transformers, polars and matplotlib.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import statwire
import statwire.torch

NAME, STEPS = "distilbert/distilgpt2", 8
TEXT = "A report is written once, in place, and it is read the same way. Its size is known before the first byte."


def load() -> tuple[Any, torch.optim.Optimizer]:
    torch.manual_seed(1)
    model = AutoModelForCausalLM.from_pretrained(NAME)
    model.train()
    return model, torch.optim.AdamW(model.parameters(), lr=5e-5)


def fine_tune(model: Any, optimizer: torch.optim.Optimizer) -> Iterator[float]:
    tokens = AutoTokenizer.from_pretrained(NAME)(TEXT, return_tensors="pt").input_ids
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss = model(tokens, labels=tokens).loss
        loss.backward()
        optimizer.step()
        yield loss.item()


def worst_error(model: torch.nn.Module, last_step: pl.DataFrame) -> float:
    """The greatest relative difference from NumPy in float64."""
    errors = []
    for name, param in model.named_parameters():
        for role, tensor in (("parameters", param), ("gradients", param.grad)):
            assert tensor is not None
            values = tensor.detach().double().numpy().ravel()
            row = (
                last_step.filter(name=name, role=role)
                .select("stdev", "mean_magnitude", "l2_norm", "max", "mean")
                .row(0)
            )
            exact = np.array(
                [values.std(ddof=1), np.abs(values).mean(), np.linalg.norm(values), values.max(), values.mean()]
            )
            # The mean can be near zero, so the divisor is at least a millionth of the mean magnitude.
            errors.append(np.max(np.abs(row - exact) / np.maximum(np.abs(exact), 1e-6 * exact[1])))
    return float(max(errors))


def plot(losses: pl.DataFrame, tensors: pl.DataFrame, path: str) -> None:
    layer = pl.col("name").cast(pl.String).str.extract(r"transformer\.(h\.\d+|\w+)").alias("layer")
    norms = tensors.filter(role="gradients").group_by(layer, "iteration").agg(pl.col("l2_norm").pow(2).sum().sqrt())
    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    left.plot(losses["iteration"], losses["value"], marker="o")
    left.set(title="loss", xlabel="step")
    for (name,), line in norms.sort("layer", "iteration").group_by("layer", maintain_order=True):
        right.plot(line["iteration"], line["l2_norm"], label=name)
    right.set(title="gradient norm", xlabel="step", yscale="log")
    figure.legend(loc="outside right center")
    figure.savefig(path, dpi=90)


def main(log: Path, picture: str) -> None:
    model, optimizer = load()
    with statwire.Recorder(log, summaries_every=1, histograms_every=1) as recorder:
        statwire.torch.watch(model, optimizer, recorder)
        for loss in fine_tune(model, optimizer):
            recorder.log({"loss": loss})

    losses, tensors = pl.DataFrame(statwire.read(log, tag="loss")), pl.DataFrame(statwire.read(log, "tensors"))
    error = worst_error(model, tensors.filter(iteration=STEPS - 1))
    is_unchanged = losses["value"].to_list() == list(fine_tune(*load()))
    print(f"greatest relative error {error:.1e}; losses equal those of an unwatched run: {is_unchanged}")
    assert error < 1e-6 and is_unchanged
    assert pl.DataFrame(statwire.read(log, "findings")).is_empty()
    plot(losses, tensors, picture)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "run.statwire"), sys.argv[1] if len(sys.argv) > 1 else "distilgpt2.png")
