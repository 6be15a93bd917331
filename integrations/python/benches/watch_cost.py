"""What `watch` adds to training on one thread: to a due step, and to a run with the default settings."""

import functools
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import GPT2Config, GPT2LMHeadModel

import statwire
import statwire.torch

STEPS, WARM_UP, PERIOD = 230, 30, 10
RUN_SECONDS = 40


class Training:
    def __init__(self, model: nn.Module, loss: Callable[[], torch.Tensor]) -> None:
        self.model, self.loss = model, loss
        self.optimizer = torch.optim.AdamW(model.parameters(), 1e-4)
        self.recorder: statwire.Recorder | None = None
        self.steps = 0

    def watch(self, recorder: statwire.Recorder) -> None:
        self.recorder, self.steps = recorder, 0
        statwire.torch.watch(self.model, self.optimizer, recorder)

    def time_step(self) -> float:
        start = time.perf_counter()
        self.optimizer.zero_grad()
        loss: Any = self.loss()
        loss.backward()
        self.optimizer.step()
        if self.recorder:
            self.recorder.log({"loss": loss}, step=self.steps)
        self.steps += 1
        return time.perf_counter() - start

    def mean_step(self, seconds: float) -> float:
        steps, total = 0, 0.0
        while total < seconds:
            total += self.time_step()
            steps += 1
        return total / steps


def gpt() -> Training:
    config: Any = GPT2Config
    make: Any = GPT2LMHeadModel
    model = make(config(n_layer=4, n_embd=256, n_head=4, n_positions=64, vocab_size=8192))
    return Training(model, lambda: model(tokens := torch.randint(8192, (4, 64)), labels=tokens).loss)


def cnn() -> Training:
    def block(before: int, after: int) -> list[nn.Module]:
        return [nn.Conv2d(before, after, 3), nn.BatchNorm2d(after), nn.ReLU(), nn.MaxPool2d(2)]

    model = nn.Sequential(*block(1, 8), *block(8, 16), nn.Flatten(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10))
    criterion = nn.CrossEntropyLoss()
    return Training(model, lambda: criterion(model(torch.randn(32, 1, 16, 16)), torch.randint(10, (32,))))


def due_step(log: Path) -> None:
    plain, watched = gpt(), gpt()
    with statwire.Recorder(log, summaries_every=PERIOD, histograms_every=PERIOD) as recorder:
        watched.watch(recorder)
        ratios = [watched.time_step() / plain.time_step() for _ in range(STEPS)][WARM_UP:]
    due = statistics.median(ratios[::PERIOD])
    other = statistics.median(ratio for step, ratio in enumerate(ratios) if step % PERIOD)
    print(f"gpt: a step takes {due:.3f} times as long when it is due, and {other:.3f} otherwise")


@functools.cache
def own_training(make: Callable[[], Training], log: Path | None) -> Training:
    torch.set_num_threads(1)
    training = make()
    training.mean_step(2)
    if log:
        training.watch(statwire.Recorder(log))
    return training


def turn(make: Callable[[], Training], log: Path | None, seconds: float) -> float:
    training = own_training(make, log)
    # The caches are cold after the other's turn.
    training.mean_step(0.05)
    return training.mean_step(seconds)


def default_run(make: Callable[[], Training], log: Path | None) -> None:
    """Two fresh processes take turns. Those of the plain one are short, since the watch gets 2% of them too."""
    plain, watched, spawn = [], [], multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as first, ProcessPoolExecutor(1, spawn) as second:
        for _ in range(RUN_SECONDS):
            plain.append(first.submit(turn, make, None, 0.25).result())
            watched.append(second.submit(turn, make, log, 1).result())
    seconds, ratio = statistics.mean(plain), statistics.mean(watched) / statistics.mean(plain)
    how = "with the defaults" if log else "without a watch, as a control"
    print(f"{make.__name__}: {how}, steps of {seconds * 1e3:.1f} ms take {ratio:.3f} times as long")


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        due_step(Path(folder, "due.statwire"))
        for training in (gpt, cnn):
            default_run(training, None)
            default_run(training, Path(folder, f"{training.__name__}.statwire"))
