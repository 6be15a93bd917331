"""A logger for Lightning: `Trainer(logger=StatwireLogger("run.statwire"))`."""

from __future__ import annotations

import os
import uuid
from argparse import Namespace
from collections.abc import Mapping
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.loggers import Logger

from ._recorder import as_mapping
from ._trainer import Run
from .torch import watch

__all__ = ["StatwireLogger"]

# The key of the session in a checkpoint.
_SAVED = "statwire"
# What Lightning makes of the usual names of a loss that is logged for both steps and epochs.
_STEP_SCORES = ("loss_step", "train/loss_step", "train_loss_step")


class StatwireLogger(Logger):
    """Records the trainer's steps, metrics and hyperparameters. The options are those of `Recorder`."""

    def __init__(self, target: str | os.PathLike[str], **options: Any) -> None:
        super().__init__()
        self._has_score_key = "score" in options
        self._run, self._version = Run(target, options), uuid.uuid4().hex[:8]
        self._steps = _Steps(self._run)

    @property
    def name(self) -> str:
        return "statwire"

    @property
    def version(self) -> str:
        return self._version

    def watch(self, module: torch.nn.Module, **options: Any) -> None:
        """Records the module's tensors once it is trained. The options are those of `statwire.torch.watch`."""
        self._steps.watched.append((module, options))
        self._steps.install_watches()

    def log_hyperparams(self, params: dict[str, Any] | Namespace, *args: Any, **kwargs: Any) -> None:
        self._run.add_settings(as_mapping(params))

    def log_graph(self, model: torch.nn.Module, input_array: torch.Tensor | None = None) -> None:
        """Lightning calls this before it runs, and nothing else shows a logger its trainer."""
        trainer: Any = model.trainer
        self._steps.rank = trainer.global_rank
        self._steps.saved_session = trainer._checkpoint_connector._loaded_checkpoint.get(_SAVED)
        if self._steps not in trainer.callbacks:
            trainer.callbacks.insert(0, self._steps)

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        if not self._has_score_key and (key := next((it for it in _STEP_SCORES if it in metrics), None)):
            metrics = {"score": metrics[key], **metrics}
        self._run.log(metrics, step, self._steps.rank)

    def finalize(self, status: str) -> None:
        self._run.end(is_finished=status == "success")


class _Steps(Callback):
    def __init__(self, run: Run) -> None:
        self._run = run
        self._trainer: Trainer | None = None
        self.watched: list[tuple[torch.nn.Module, dict[str, Any]]] = []
        self.saved_session: str | None = None
        self.rank = 0

    def install_watches(self) -> None:
        if (recorder := self._run.recorder) and self._trainer:
            for module, options in self.watched:
                with recorder._guard("the model"):
                    watch(module, self._trainer.optimizers, recorder, **options)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._trainer = trainer
        continued = self.saved_session or (self._run.session_id if trainer.global_step else None)
        self._run.begin(self.rank, type(pl_module).__name__, continued)
        self.install_watches()

    def on_train_batch_start(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self._run.expect(_step(trainer))

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if self._run.recorder and not trainer.fit_loop._should_accumulate():
            with self._run.recorder.step(_step(trainer)) as step:
                step.epoch(trainer.current_epoch)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._trainer = None

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint[_SAVED] = self._run.session_id


def _step(trainer: Trainer) -> int:
    """The number that loggers are given. `global_step` counts each optimiser apart."""
    return int(trainer.fit_loop.epoch_loop._batches_that_stepped)
