"""What the integrations with trainers share: one run, which may be trained, resumed and evaluated."""

from __future__ import annotations

import os
from collections.abc import Mapping
from numbers import Real
from typing import Any

from ._arrays import is_tensor
from ._problems import warn
from ._recorder import Recorder, as_mapping

# A trainer that is interrupted may not say so, and its recorder then stays open until the target is used again.
_training: dict[str, Recorder] = {}


class Run:
    def __init__(self, target: str | os.PathLike[str], options: dict[str, Any]) -> None:
        self._target = os.fspath(target) if "://" in os.fspath(target) else os.path.join(os.getcwd(), target)
        self._options, self.settings = options, dict(as_mapping(options.pop("settings", None)))
        self.given = set(self.settings)
        self.session_id: str | None = options.pop("session_id", None)
        self._is_named, self._has_trained, self._has_finished = self.session_id is not None, False, False
        self.recorder: Recorder | None = None
        self._has_batches = False

    def begin(self, rank: int, model: str, saved_session: str | None, score: str | None = None) -> Recorder:
        """`saved_session` is that of the checkpoint which training resumes from, and `score` its score's key."""
        self.end(is_finished=False)
        if earlier := _training.pop(self._target, None):
            earlier.abandon()
        if not self._is_named:
            self.session_id = saved_session or (None if self._has_trained else self.session_id)
        self._options = {"worker_id": str(rank), "model": model} | ({"score": score} if score else {}) | self._options
        self._has_trained, self._has_finished, self._has_batches = True, False, False
        self.recorder = _training[self._target] = self._open()
        return self.recorder

    def expect(self, step: int) -> None:
        """Says which step the next batches belong to."""
        if self.recorder and not self._has_batches:
            self._has_batches = True
            self.recorder.rewind(step)
        elif self.recorder:
            with self.recorder._guard(f"step {step}"):
                self.recorder._native.count_from(step)

    def log(self, values: Mapping[str, Any], step: int | None, rank: int = 0) -> None:
        """Trainers log text too, which is no figure."""
        figures = {name: it for name, it in values.items() if isinstance(it, Real | Mapping) or is_tensor(it)}
        if self.recorder and self._has_batches:
            return self.recorder.log(figures, step) if rank == 0 else None
        # An evaluation before or after the training, which must not pass for its start.
        self._options.setdefault("worker_id", str(rank))
        try:
            recorder = self.recorder or self._open()
        except (OSError, ValueError) as error:
            return warn(f"statwire has lost figures: {error}")
        for name, value in figures.items() if rank == 0 else ():
            recorder.record_scalar_at(step, name, value)
        if recorder is not self.recorder:
            recorder._close_quietly(is_finished=self._has_finished)

    def add_settings(self, settings: Mapping[str, Any]) -> None:
        self.settings |= settings
        if self.recorder:
            self.recorder.update_settings(settings)

    def end(self, is_finished: bool) -> None:
        """A loss gives a warning, since an error here would cost the trained model."""
        if recorder := self.recorder:
            self.recorder, self._has_finished = None, is_finished
            _training.pop(self._target, None)
            recorder._close_quietly(is_finished)

    def _open(self) -> Recorder:
        if "://" not in self._target:
            os.makedirs(os.path.dirname(self._target), exist_ok=True)
        recorder = Recorder(self._target, session_id=self.session_id, settings=self.settings, **self._options)
        self.session_id = recorder.session_id
        return recorder
