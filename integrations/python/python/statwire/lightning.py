"""A logger for Lightning: `Trainer(logger=StatwireLogger("run.statwire"))`."""

from __future__ import annotations

import os
import uuid
from argparse import Namespace
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import torch

if TYPE_CHECKING or find_spec("lightning"):
    from lightning.pytorch import Callback, LightningModule, Trainer
    from lightning.pytorch.loggers import Logger
    from lightning.pytorch.utilities import rank_zero_only
else:
    from pytorch_lightning import Callback, LightningModule, Trainer
    from pytorch_lightning.loggers import Logger
    from pytorch_lightning.utilities import rank_zero_only

from ._launch import shared_session, shared_store
from ._problems import warn
from ._recorder import Recorder, as_mapping
from ._trainer import Run
from .torch import watch

__all__ = ["StatwireLogger"]

# The key of the session in a checkpoint.
_SAVED = "statwire"
# What Lightning makes of the usual names of a loss that is logged for both steps and epochs.
_STEP_SCORES = ("loss_step", "train/loss_step", "train_loss_step")


class StatwireLogger(Logger):
    """Records the steps, metrics and hyperparameters of a Trainer or of Fabric.

    Checkpoints and other files go into a folder of the run's own within `save_dir`, which by default has the log. The
    other options are those of `Recorder`.
    """

    def __init__(
        self, target: str | os.PathLike[str], *, save_dir: str | os.PathLike[str] | None = None, **options: Any
    ) -> None:
        super().__init__()
        self._has_score_key, self._resumes = "score" in options, options.get("resume", False)
        self._name: str = options.get("name") or "statwire"
        self._run = run = Run(target, options)
        self._steps = _Steps(run)
        log = Path("statwire").absolute() if "://" in run.target else Path(run.target)
        self._stem = Path(save_dir or log.parent).absolute() / log.stem
        # It is chosen here, since the folder needs it, and since a spawned process cannot tell this one.
        named = run.session_id or os.environ.get("STATWIRE_SESSION")
        self._version = named or ("resumed" if self._resumes else shared_session(run.target) or str(uuid.uuid4()))
        self._has_trainer = False

    @property
    def name(self) -> str:
        return self._name

    @property
    def version(self) -> str:
        """The session id, unless training resumes another."""
        return quote(self._version, safe="").replace(".", "%2E")

    @property
    def log_dir(self) -> str:
        return f"{self._stem}-{self.version}"

    @property
    def save_dir(self) -> str:
        """The Trainer takes this for the `log_dir` of any logger but its own, and LightningCLI wants a new one."""
        return self.log_dir

    def watch(self, module: torch.nn.Module, optimizer: Any = None, **options: Any) -> None:
        """Records the module's tensors, with the options of `statwire.torch.watch`. Only Fabric needs `optimizer`."""
        if optimizer is None:
            self._steps.watched.append((module, options))
            self._steps.install_watches()
        elif recorder := self._opened():
            watch(module, optimizer, recorder, **options)

    def log_hyperparams(self, params: dict[str, Any] | Namespace, *args: Any, **kwargs: Any) -> None:
        self._run.add_settings(as_mapping(params))

    def log_graph(self, model: torch.nn.Module, input_array: torch.Tensor | None = None) -> None:
        """A Trainer calls this before it runs, and nothing else shows it to a logger."""
        if not (trainer := getattr(model, "_trainer", None)):
            return
        self._has_trainer, self._version = True, trainer.strategy.broadcast(self._version)
        self._take_session()
        self._steps.rank, self._steps.version = trainer.global_rank, (self._version, self.log_dir)
        self._steps.saved_session = trainer._checkpoint_connector._loaded_checkpoint.get(_SAVED)
        if self._steps not in trainer.callbacks:
            trainer.callbacks.insert(0, self._steps)

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        if not self._has_score_key and (key := next((it for it in _STEP_SCORES if it in metrics), None)):
            metrics = {"score": metrics[key], **metrics}
        if self._rank() == 0 and self._opened():
            self._run.log(metrics, step, is_training=not self._has_trainer)

    def finalize(self, status: str) -> None:
        if self._steps.watched and not self._has_trainer:
            warn("statwire has recorded no tensors: `watch` needs `enable_autolog_hparams`, or the optimiser")
        is_training = not self._has_trainer or self._steps.is_training
        self._steps.is_training = False
        self._run.end(is_finished=is_training and status == "success")

    def _rank(self) -> int:
        return self._steps.rank if self._has_trainer else getattr(rank_zero_only, "rank", 0)

    def _take_session(self) -> None:
        self._run.session_id = self._run.session_id or (None if self._resumes else self._version)

    def _opened(self) -> Recorder | None:
        # Fabric's ranks have chosen different versions, and agree on a session as any recorders do.
        if self._run.recorder is None and shared_store() is None:
            self._take_session()
        return self._run.opened(self._rank())


class _Steps(Callback):
    def __init__(self, run: Run) -> None:
        self._run = run
        self._trainer: Trainer | None = None
        self.watched: list[tuple[torch.nn.Module, dict[str, Any]]] = []
        self.saved_session: str | None = None
        # The logger's version and its folder.
        self.version = ("", "")
        self.rank, self.is_training = 0, False

    def install_watches(self) -> None:
        if (recorder := self._run.recorder) and self._trainer:
            for module, options in self.watched:
                with recorder._guard("the model"):
                    watch(module, self._trainer.optimizers, recorder, **options)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._trainer, self.is_training = trainer, True
        continued = self.saved_session or (self._run.session_id if trainer.global_step else None)
        if self._run.begin(self.rank, type(pl_module).__name__, continued).session_id != self.version[0]:
            self._run.add_settings({"log_dir": self.version[1]})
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
