"""Recording a run."""

from __future__ import annotations

import dataclasses
import operator
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

from . import _native, _process
from ._arrays import number
from ._launch import shared_session
from ._problems import warn
from ._step import Step

if TYPE_CHECKING:
    from ._watch.watcher import Watcher

_MOST_WARNINGS = 20


class Recorder:
    """Records a run into a log, or to a listener if `target` is a URL such as `tcp://HOST:PORT`.

    The `*_every` options are periods. A period of `n` selects each step whose number reaches or passes a multiple of
    `n`, and 0 selects none. Summaries and histograms have 10, which a watch lengthens as needed if neither is given.

    `resume` continues the log's run, and raises `ValueError` if there are several and `session_id` names none.
    `close` waits for a listener until that has made no progress for `close_timeout` seconds.

    `name` is a label for the run, which other runs may have too. By default readers show the file's name.
    `score` names the key of `log` that is the run's score.
    `settings` is a mapping, a dataclass or an argparse namespace. `devices` are pairs of a name and a size in bytes.

    Recording never stops training. A value that cannot be recorded and a destination that fails give a warning, and
    `close` raises `OSError` if the destination lost anything. A forked process records as a worker of its own.
    """

    def __init__(
        self,
        target: str | os.PathLike[str],
        *,
        name: str | None = None,
        session_id: str | None = None,
        worker_id: str | None = None,
        resume: bool = False,
        score: str | None = None,
        settings: object = None,
        model: str | None = None,
        devices: Sequence[tuple[str, int]] = (),
        scalars_every: int = 1,
        summaries_every: int | None = None,
        histograms_every: int | None = None,
        bins: int = 20,
        exponents: bool = True,
        close_timeout: float = 5.0,
    ) -> None:
        is_url = "://" in os.fspath(target)
        if resume and is_url:
            raise ValueError("resume reads a log; with a listener, give session_id and worker_id")
        self._target = os.fspath(target) if is_url else os.path.join(os.getcwd(), target)
        if not is_url:
            os.makedirs(os.path.dirname(self._target), exist_ok=True)
        self._has_default_periods = summaries_every is None and histograms_every is None
        summaries_every = _native.DEFAULT_PERIOD if summaries_every is None else summaries_every
        if histograms_every is None:
            histograms_every = summaries_every and max(summaries_every, _native.DEFAULT_PERIOD)
        self._options = {
            "default_session_id": shared_session(self._target),
            "name": name,
            "session_id": session_id,
            "worker_id": worker_id,
            "resume": resume,
            "score": score,
            "settings": _texts(settings),
            "model": model,
            "devices": list(devices),
            "periods": (scalars_every, summaries_every, histograms_every),
            "bins": bins,
            "exponents": exponents,
            "close_timeout": close_timeout,
        }
        own = _native.Recorder(target, self._options)
        # `None` in a forked process, until that records.
        self._own: _native.Recorder | None = own
        self.session_id, self._worker_id = own.session_id, own.worker_id
        self.skipped = 0
        """How many values could not be recorded."""
        self._watcher: Watcher | None = None
        self._warned: set[str] = set()
        _process.opened(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None or (isinstance(error, SystemExit) and not error.code):
            self.close()
        else:
            self.abandon()

    @property
    def lost(self) -> int:
        """How many messages have not reached the destination."""
        return self._own.lost() if self._own else 0

    def is_due(self, iteration: int) -> bool:
        """Whether a step with that iteration, if it came next, would record tensors."""
        return self._native.is_due(iteration)

    def step(self, iteration: int) -> Step:
        """Begins a step. Call it for every batch, so that the throughput covers them all."""
        ticket = 0
        with self._numbering(f"step {iteration}"):
            ticket = self._native.begin(operator.index(iteration))
        return Step(self, iteration, ticket)

    def log(self, values: Mapping[str, Any], step: int | None = None) -> None:
        """Writes named figures, as in `log({"loss": 0.5, "val": {"accuracy": 0.9}}, step=7)`.

        A step may get several calls. Without `step`, the figures go to the step that `Recorder.step` holds open. Or
        else they go to the last step if that was given its number and they have no score, and otherwise to a new one.
        """
        figures = []
        for name, value in _flat(values):
            try:
                figures.append((name, number(value)))
            except Exception as error:
                self._skip(name, error)
        with self._numbering("the figures", step):
            self._native.log(figures, None if step is None else operator.index(step))

    def record_scalar(self, name: str, value: Any) -> None:
        """Writes a named figure whatever the period, with the iteration of the last step."""
        self.record_scalar_at(None, name, value)

    def record_scalar_at(self, iteration: int | None, name: str, value: Any) -> None:
        """Writes a named figure at once, for any iteration."""
        with self._guard(name):
            self._native.record_scalar(iteration, name, number(value))

    def update_settings(self, settings: object) -> None:
        """Adds settings, or changes them, while the run is under way."""
        with self._guard("the settings"):
            self._native.update_settings(_texts(settings))

    def rewind(self, step: int) -> None:
        """Says that training goes back to `step`. Readers then leave out what was recorded from that step on."""
        with self._numbering(f"the return to step {step}"):
            self._native.rewind(operator.index(step))

    def close(self) -> None:
        """Marks the run as finished and closes the destination. It raises `OSError` if anything was lost."""
        if problem := self._close(is_finished=True):
            raise OSError(problem)

    def abandon(self) -> None:
        """Closes the destination and leaves the run unfinished. It warns if anything was lost."""
        self._close_quietly(is_finished=False)

    def _close_quietly(self, is_finished: bool) -> None:
        if problem := self._close(is_finished):
            warn(problem)

    def _close(self, is_finished: bool) -> str | None:
        if self._watcher:
            self._watcher.remove()
        _process.closed(self)
        if self._own and (error := self._own.close(is_finished)):
            return f"statwire lost {self.lost} message(s): {error}" if self.lost else f"statwire lost messages: {error}"
        return None

    @property
    def _native(self) -> _native.Recorder:
        if self._own is None:
            ids = {"session_id": self.session_id, "worker_id": f"{self._worker_id}.{os.getpid()}", "resume": False}
            self._own = _native.Recorder(self._target, self._options | ids)
            _process.opened(self)
        return self._own

    def _forked(self) -> None:
        self._own = None
        if self._watcher:
            self._watcher.forked()

    @contextmanager
    def _numbering(self, what: str, number: int | None = None) -> Iterator[None]:
        """Around a call that may begin or end a step."""
        if self._watcher:
            self._watcher.numbering(number if isinstance(number, int) else None)
        with self._guard(what):
            yield
            if self._watcher:
                self._watcher.numbered()

    def _warn_once(self, text: str) -> None:
        if text not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(text)
            warn(text)

    def _skip(self, what: str, error: Exception) -> None:
        self.skipped += 1
        self._warn_once(f"statwire cannot record {what}: {error}")

    @contextmanager
    def _guard(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._skip(what, error)
        self._pass_on_warnings()

    def _pass_on_warnings(self) -> None:
        while self._own and (problem := self._own.take_warning()):
            warn(problem)


def as_mapping(settings: object) -> Mapping[str, Any]:
    if settings is None or isinstance(settings, Mapping):
        return settings or {}
    if dataclasses.is_dataclass(settings):
        return {field.name: getattr(settings, field.name) for field in dataclasses.fields(settings)}
    return vars(settings)


def _texts(settings: object) -> list[tuple[str, str]]:
    return [(name, str(value)) for name, value in _flat(as_mapping(settings))]


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping) or (dataclasses.is_dataclass(value) and not isinstance(value, type)):
            yield from _flat(as_mapping(value), f"{prefix}{name}/")
        else:
            yield f"{prefix}{name}", value
