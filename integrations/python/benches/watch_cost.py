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

STEPS, WARM_UP, PERIOD = 110, 30, 10


def trainer() -> tuple[Any, torch.optim.Optimizer]:
    config: Any = GPT2Config
    make: Any = GPT2LMHeadModel
    model = make(config(n_layer=4, n_embd=256, n_head=4, n_positions=64, vocab_size=8192))
    return model, torch.optim.AdamW(model.parameters(), 1e-4)


def train(model: Any, optimizer: torch.optim.Optimizer, recorder: statwire.Recorder | None, step: int) -> float:
    tokens, start = torch.randint(8192, (4, 64)), time.perf_counter()
    optimizer.zero_grad()
    (loss := model(tokens, labels=tokens).loss).backward()
    optimizer.step()
    if recorder:
        recorder.log({"loss": loss}, step=step)
    return time.perf_counter() - start


def main(log: Path) -> None:
    torch.set_num_threads(1)
    plain, watched = trainer(), trainer()
    with statwire.Recorder(log, summaries_every=PERIOD, histograms_every=PERIOD) as recorder:
        statwire.torch.watch(*watched, recorder)
        ratios = [train(*watched, recorder, step) / train(*plain, None, step) for step in range(STEPS)][WARM_UP:]
    due = statistics.median(ratios[::PERIOD])
    other = statistics.median(ratio for step, ratio in enumerate(ratios) if step % PERIOD)
    print(f"a step takes {due:.3f} times as long when it is due, and {other:.3f} otherwise")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "run.statwire"))
