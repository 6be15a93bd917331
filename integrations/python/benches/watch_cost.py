"""What `watch` adds to a training step of a small GPT-2, on one thread."""

import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from transformers import GPT2Config, GPT2LMHeadModel

import statwire
import statwire.torch

ROUNDS = 30


def main(log: Path) -> None:
    torch.set_num_threads(1)
    config: Any = GPT2Config
    make: Any = GPT2LMHeadModel
    model = make(config(n_layer=4, n_embd=256, n_head=4, n_positions=64, vocab_size=8192))
    optimizer, tokens = torch.optim.AdamW(model.parameters(), 1e-4), torch.randint(8192, (4, 64))

    def train(recorder: statwire.Recorder | None, step: int) -> float:
        start = time.perf_counter()
        optimizer.zero_grad()
        (loss := model(tokens, labels=tokens).loss).backward()
        optimizer.step()
        if recorder:
            recorder.log({"loss": loss}, step=step)
        return time.perf_counter() - start

    def one_round() -> tuple[float, float, float]:
        plain = train(None, 0)
        with statwire.Recorder(log, summaries_every=2, histograms_every=2) as recorder:
            statwire.torch.watch(model, optimizer, recorder)
            _, other, due = (train(recorder, step) for step in range(3))
        return (plain + train(None, 0)) / 2, other, due

    rounds = [one_round() for _ in range(ROUNDS + 1)][1:]
    other, due = (statistics.median(times[index] / times[0] for times in rounds) for index in (1, 2))
    print(f"a step of {min(rounds)[0]:.3f} s takes {due:.3f} times as long when due, and {other:.3f} otherwise")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "run.statwire"))
