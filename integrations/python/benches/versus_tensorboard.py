"""Recording and reading beside TensorBoard's own tools. Usage: versus_tensorboard.py PATH_OF_THE_STATWIRE_COMMAND"""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import polars as pl
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.tensorboard.writer import SummaryWriter
from transformers import AutoModelForCausalLM

import statwire


def race(title: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    fast, slow = (min(timeit.repeat(work, number=1, repeat=rounds)) for work, rounds in ((ours, 5), (theirs, 2)))
    print(f"{title}: {fast:.3f} s against {slow:.2f} s, {slow / fast:.0f} times faster")


def recording(folder: Path) -> None:
    params = dict(AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").named_parameters())
    with statwire.Recorder(folder / "model") as recorder, SummaryWriter(str(folder / "board")) as writer:

        def ours() -> None:
            with recorder.step(0) as step:
                for name, param in params.items():
                    step.parameters(name, param)

        race("distilgpt2's tensors", ours, lambda: [writer.add_histogram(*item, 0) for item in params.items()])


def reading(folder: Path, command: str) -> None:
    log = folder / "scalars"
    with statwire.Recorder(log, session_id="run", worker_id="0") as recorder:
        for step in range(1, 20_001):
            recorder.log({"loss": 1 / step, "accuracy": 1 - 1 / step})
    subprocess.run([command, "export", log, "--to", "tensorboard", "-o", folder / "runs"], check=True)
    race(
        f"{len(pl.DataFrame(statwire.read(log)))} scalars",
        lambda: pl.DataFrame(statwire.read(log)),
        lambda: EventAccumulator(str(folder / "runs/run/0"), {"scalars": 0}).Reload(),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        recording(Path(scratch))
        reading(Path(scratch), sys.argv[1])
