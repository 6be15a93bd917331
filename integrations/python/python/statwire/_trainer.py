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
        self.target = os.fspath(target) if "://" in os.fspath(target) else os.path.join(os.getcwd(), target)
        self._options, self.settings = options, dict(as_mapping(options.pop("settings", None)))
        self.given = set(self.settings)
        self.session_id: str | None = options.pop("session_id", None)
        self._is_named, self._has_trained = self.session_id is not None, False
        self.recorder: Recorder | None = None
        self._has_batches = False

    def __getstate__(self) -> dict[str, Any]:
        """A process that is spawned opens a recorder of its own."""
        return vars(self) | {"recorder": None, "_has_batches": False}

    def suggest_name(self, name: str | None) -> None:
        self._options.setdefault("name", name)

    def begin(self, rank: int, model: str, saved_session: str | None, score: str | None = None) -> Recorder:
        """`saved_session` is that of the checkpoint which training resumes from, and `score` its score's key."""
        self.end(is_finished=False)
        if earlier := _training.pop(self.target, None):
            earlier.abandon()
        if not self._is_named:
            self.session_id = saved_session or (None if self._has_trained else self.session_id)
        self._options = {"worker_id": str(rank), "model": model} | ({"score": score} if score else {}) | self._options
        self._has_trained = True
        self.recorder = _training[self.target] = self._open()
        return self.recorder

    def expect(self, step: int) -> None:
        """Says which step the next batches belong to."""
        if self.recorder and not self._has_batches:
            self._has_batches = True
            self.recorder.rewind(step)
        elif self.recorder:
            with self.recorder._guard(f"step {step}"):
                self.recorder._native.count_from(step)

    def log(self, values: Mapping[str, Any], step: int | None, rank: int = 0, is_training: bool = False) -> None:
        """Figures outside the batches of a training are an evaluation's, unless `is_training`. Text is no figure."""
        figures = {name: it for name, it in values.items() if isinstance(it, Real | Mapping) or is_tensor(it)}
        if rank > 0 or not (recorder := self.opened(rank)):
            return
        if self._has_batches or is_training:
            return recorder.log(figures, step)
        for name, value in figures.items():
            recorder.record_scalar_at(step, name, value)

    def opened(self, rank: int) -> Recorder | None:
        """It stays open until `end`."""
        self._options.setdefault("worker_id", str(rank))
        try:
            self.recorder = self.recorder or self._open()
        except (OSError, ValueError) as error:
            warn(f"statwire has lost figures: {error}")
        return self.recorder

    def add_settings(self, settings: Mapping[str, Any]) -> None:
        self.settings |= settings
        if self.recorder:
            self.recorder.update_settings(settings)

    def end(self, is_finished: bool) -> None:
        """A loss gives a warning, since an error here would cost the trained model."""
        if recorder := self.recorder:
            self.recorder, self._has_batches = None, False
            if _training.get(self.target) is recorder:
                del _training[self.target]
            recorder._close_quietly(is_finished)

    def _open(self) -> Recorder:
        recorder = Recorder(self.target, session_id=self.session_id, settings=self.settings, **self._options)
        self.session_id = recorder.session_id
        return recorder
