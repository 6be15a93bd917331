"""Recording a run."""

from __future__ import annotations

import atexit
import operator
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, Self

from . import _native
from ._arrays import Reduction, number
from ._problems import warn
from ._step import Step

# The first of these keys in a call of `log` is also the score.
_SCORE_KEYS = ("score", "loss", "train/loss", "train_loss")

_recorders: set[Recorder] = set()


class Contributor(Protocol):
    """An object, such as `statwire.torch.Watch`, that the recorder notifies so that it can add to each step."""

    def step_began(self) -> None: ...
    def logged(self) -> None: ...
    def step_ends(self) -> None: ...
    def flush(self) -> None: ...


class Recorder:
    """Records a run into a log, or to a listener if `target` is a URL such as `tcp://HOST:PORT`.

    The `*_every` options are periods. A period of `n` selects each step whose number reaches or passes a multiple of
    `n`, and 0 selects none.

    `resume` continues the log's last session and worker. `devices` are pairs of a name and a size in bytes.

    Recording never stops training. A value that cannot be recorded and a destination that fails give a warning, and
    `close` raises `OSError` if the destination lost anything. In a forked process the recorder does nothing.
    """

    def __init__(
        self,
        target: str | os.PathLike[str],
        *,
        session_id: str | None = None,
        worker_id: str | None = None,
        resume: bool = False,
        settings: Mapping[str, object] | None = None,
        model: str | None = None,
        devices: Sequence[tuple[str, int]] = (),
        scalars_every: int = 1,
        summaries_every: int = 10,
        histograms_every: int = 10,
        bins: int = 20,
        exponents: bool = True,
    ) -> None:
        if resume and "://" in os.fspath(target):
            raise ValueError("resume reads a log; with a listener, give session_id and worker_id")
        options = {
            "session_id": session_id,
            "worker_id": worker_id,
            "resume": resume,
            "settings": [(name, str(value)) for name, value in _flat(settings or {})],
            "model": model,
            "devices": list(devices),
            "periods": (scalars_every, summaries_every, histograms_every),
            "bins": bins,
            "exponents": exponents,
        }
        self._native = _native.Recorder(target, options)
        self._process = os.getpid()
        bins = min(bins, _native.MAX_BINS)
        self._distributions = Reduction(bins, exponents) if histograms_every else Reduction()
        self.session_id, self._last, self._lost = self._native.facts() or ("", None, 0)
        self.skipped = 0
        """How many values could not be recorded."""
        self._reports_every_step = scalars_every == 1
        self._stride = 1
        self._open: Step | None = None
        self._is_open_by_log = False
        self._is_counted_by_watch = False
        self._awaits_first_named = self._last is not None
        self._has_stepped = False
        self._is_closed = False
        self._contributors: list[Contributor] = []
        self._warned: set[str] = set()
        _recorders.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None or (isinstance(error, SystemExit) and not error.code):
            self.close()
        else:
            self._close(is_finished=False, fail=warn)

    @property
    def lost(self) -> int:
        """How many messages have not reached the destination."""
        facts = self._native.facts()
        return facts[2] if facts else self._lost

    def is_due(self, iteration: int) -> bool:
        """Whether a step with that iteration, if it came next, would record tensors."""
        return self._reduction(iteration) is not None

    def step(self, iteration: int) -> Step:
        """Begins a step. Call it for every batch, so that the throughput covers them all."""
        self._end_step()
        step = Step(self, iteration)
        with self._guard(f"step {iteration}"):
            if self._is_closed:
                raise RuntimeError("the recorder is closed")
            iteration = operator.index(iteration)
            self._note(self._native.begin(iteration))
            if self._has_stepped and not self._is_counted_by_watch and iteration < (self._last or 0):
                self._warn_once("the step went back, which abandons the later ones as after a restart")
            self._stride = max(iteration - self._last, 1) if self._has_stepped and self._last is not None else 1
            self._open, self._last, self._has_stepped, self._is_counted_by_watch = step, iteration, True, False
            for contributor in self._contributors:
                contributor.step_began()
        return step

    def log(self, values: Mapping[str, Any], step: int | None = None) -> None:
        """Records named figures, as in `log({"loss": 0.5, "val": {"accuracy": 0.9}}, step=7)`.

        Without `step`, the figures go to the step that `Recorder.step` opened, or else to a new one. A step may get
        several calls. The first of the keys `score`, `loss`, `train/loss` and `train_loss` that is present sets the
        score. Every key but `score` is recorded as a named figure. Figures for an earlier step count as a restart of
        the run only if a score is among them.
        """
        figures = dict(_flat(values))
        has_score = any(key in figures for key in _SCORE_KEYS)
        if step is None and self._is_open_by_log:
            self._end_step()
        if self._open is None or step not in (None, self._open.iteration):
            if step is not None and self._is_behind(step, has_score):
                for name, value in figures.items():
                    self.record_scalar_at(step, name, value)
                return
            self.step(self._next_iteration() if step is None else step)
            self._is_open_by_log, self._awaits_first_named = True, False
        self._add(figures)
        for contributor in self._contributors:
            contributor.logged()
        # The step stays open while its score, or the tensors of a watch, may still arrive.
        if self._is_open_by_log and (has_score or step is None) and not self._contributors:
            self._end_step()

    def record_scalar(self, name: str, value: Any) -> None:
        """Writes a named figure whatever the period, with the iteration of the last step."""
        self.record_scalar_at(None, name, value)

    def record_scalar_at(self, iteration: int | None, name: str, value: Any) -> None:
        """Writes a named figure at once, for any iteration."""
        with self._guard(name):
            if self._is_closed:
                raise RuntimeError("the recorder is closed")
            self._native.record_scalar(iteration, name, number(value))

    def close(self) -> None:
        """Marks the run as finished and closes the destination. It raises `OSError` if anything was lost."""
        self._close(is_finished=True, fail=_raise)

    def _close(self, is_finished: bool, fail: Callable[[str], None]) -> None:
        if self._is_closed or self._process != os.getpid():
            return
        for contributor in self._contributors:
            contributor.flush()
        self._open, self._is_closed = None, True
        _recorders.discard(self)
        self._lost, unconfirmed, error = self._native.close(is_finished)
        if error:
            fail(f"statwire lost {self._lost} message(s): {error}")
        elif unconfirmed:
            warn(f"delivery of {unconfirmed} message(s) is unconfirmed: the receiver does not acknowledge")

    def _is_behind(self, iteration: int, has_score: bool) -> bool:
        """Whether these figures are late, or are numbered by another counter such as the epoch, and so no restart."""
        if not self._has_stepped or self._last is None or iteration > self._last:
            return False
        if not has_score:
            return True
        # In a resumed run the watch's step numbers are a guess, so the caller's first number is taken as a restart.
        return iteration < self._last and self._is_counted_by_watch and not self._awaits_first_named

    def _add(self, figures: dict[str, Any]) -> None:
        if (step := self._open) is None:
            return
        if key := next((key for key in _SCORE_KEYS if key in figures), None):
            step.score(figures[key])
        for name, value in figures.items():
            if name != "score":
                # Only the score follows the period. A figure that is logged now and then must not be missed.
                (step.scalar if name == key or self._reports_every_step else self.record_scalar)(name, value)

    def _end_step(self) -> None:
        if self._open is not None:
            for contributor in self._contributors:
                contributor.step_ends()
            self._open, self._is_open_by_log = None, False
            self._note(self._native.begin(None))

    def _next_iteration(self, stride: int = 1) -> int:
        return 0 if self._last is None else self._last + stride

    def _reduction(self, iteration: int | None) -> Reduction | None:
        """What to compute of each tensor in step `iteration`, or by default the open step. `None` if none are due."""
        has_tensors, has_distributions = self._native.due(iteration)
        return None if not has_tensors else self._distributions if has_distributions else Reduction()

    def _note(self, error: str | None) -> None:
        if error:
            self._warn_once(f"statwire cannot write: {error}")

    def _warn_once(self, text: str) -> None:
        if text not in self._warned and len(self._warned) < 20:
            self._warned.add(text)
            warn(text)

    @contextmanager
    def _guard(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.skipped += 1
            self._warn_once(f"statwire cannot record {what}: {error}")


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}/")
        else:
            yield f"{prefix}{name}", value


def _raise(text: str) -> None:
    raise OSError(text)


@atexit.register
def _close_all() -> None:
    for recorder in list(_recorders):
        # `sys.last_value` is set if the program ended with an uncaught exception.
        recorder._close(is_finished=not hasattr(sys, "last_value"), fail=warn)
