"""One training step."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from . import _native
from ._arrays import Reduction, number, summarize

if TYPE_CHECKING:
    from ._recorder import Recorder


class Step:
    """A step, from `Recorder.step`. It is written at the end of its `with` block, or when the next one begins.

    Tensors are NumPy arrays, PyTorch tensors or lists, and are not looked at unless they are due. Each method returns
    the step.
    """

    def __init__(self, recorder: Recorder, iteration: int, ticket: int) -> None:
        self._recorder, self._ticket = recorder, ticket
        self.iteration = iteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._recorder._numbering(f"step {self.iteration}"):
            if self._recorder._watcher:
                self._recorder._watcher.numbered()
            self._native.end(self._ticket)

    @property
    def _native(self) -> _native.Recorder:
        return self._recorder._native

    @property
    def is_due(self) -> bool:
        """Whether this step records tensors. A score that is not finite can make it so."""
        with suppress(RuntimeError):
            return self._native.reduction(self._ticket) is not None
        return False

    def score(self, value: Any) -> Step:
        """Sets the loss. Call it before giving tensors, since a loss that is not finite can make them due."""
        return self._give("the score", lambda: self._native.score(self._ticket, number(value)))

    def scalar(self, name: str, value: Any) -> Step:
        """A named figure, which is kept if this step is reported."""
        return self._give(name, lambda: self._native.scalar(self._ticket, name, number(value)))

    def learning_rate(self, name: str, rate: Any) -> Step:
        """A parameter's learning rate."""
        return self._give(name, lambda: self._native.learning_rate(self._ticket, name, number(rate)))

    def batch_size(self, examples: int) -> Step:
        """The number of examples, from which the throughput follows."""
        return self._give("the batch size", lambda: self._native.batch_size(self._ticket, examples))

    def epoch(self, epoch: int) -> Step:
        """Sets the epoch, the number of the current pass over the training data."""
        return self._give("the epoch", lambda: self._native.epoch(self._ticket, epoch))

    def data_loading(self, seconds: float) -> Step:
        """How long the step waited for its data."""
        return self._give("the loading time", lambda: self._native.data_loading(self._ticket, seconds))

    def device_memory(self, device: int, used_bytes: int) -> Step:
        """The memory in use on one of the recorder's `devices`."""
        return self._give("the device's memory", lambda: self._native.device_memory(self._ticket, device, used_bytes))

    def parameters(self, name: str, values: Any) -> Step:
        """A parameter's values."""
        return self._tensor("parameters", name, values)

    def gradients(self, name: str, values: Any) -> Step:
        """A parameter's gradients, before the optimiser."""
        return self._tensor("gradients", name, values)

    def updates(self, name: str, values: Any) -> Step:
        """The step that the optimiser made for a parameter."""
        return self._tensor("updates", name, values)

    def activations(self, name: str, values: Any) -> Step:
        """A layer's output."""
        return self._tensor("activations", name, values)

    def _tensor(self, role: str, name: str, values: Any) -> Step:
        def give() -> None:
            if (reduction := self._native.reduction(self._ticket)) is not None:
                self._native.summary(self._ticket, role, name, summarize(values, Reduction(*reduction)))

        return self._give(name, give)

    def _give(self, what: str, action: Callable[[], None]) -> Step:
        with self._recorder._guard(what):
            action()
        return self
