"""One line that records a PyTorch model's values, gradients, updates, activations and learning rates."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self

import torch

from ._read import Texts, listed
from ._recorder import Recorder
from ._watch.model import Model
from ._watch.watcher import Watcher

__all__ = ["Watch", "watch"]

_UPDATE_BYTES = 256 << 20


def watch(
    model: torch.nn.Module,
    optimizer: torch.optim.Optimizer | Iterable[torch.optim.Optimizer],
    recorder: Recorder,
    *,
    name: str | None = None,
    include: Texts = (),
    activations: bool = True,
    updates: bool | int = True,
    start: int | None = None,
) -> Watch:
    """Records the tensors of each optimiser step that is due.

    The tensors go into the step that `recorder.step` or `recorder.log` begins for that batch, whether before or after
    `optimizer.step()`. If neither is called, the numbering continues from the last step, or begins at `start`.

    `name` goes before the name of each tensor. `include` keeps the parameters and layers whose name matches, with the
    wildcards `*` and `?`. Updates need a copy of the weights: `updates` is the most bytes to copy in one step, which
    by default is 256 MiB.
    """
    if not isinstance(watcher := recorder._watcher, Watcher):
        watcher = recorder._watcher = Watcher(recorder)
    if start is not None:
        recorder._native.count_from(start)
    optimizers = listed(optimizer) if isinstance(optimizer, Iterable) else [optimizer]
    budget = _UPDATE_BYTES if updates is True else int(updates)
    return Watch(watcher, watcher.add(Model(model, name, listed(include), activations, budget), optimizers))


class Watch:
    """The hooks that `watch` has installed. They go with `remove`, at the end of a `with`, or with the recorder."""

    def __init__(self, watcher: Watcher, model: Model) -> None:
        self._watcher, self._model = watcher, model

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()

    def remove(self) -> None:
        """Records any pending measurements, and removes the hooks."""
        self._watcher.remove(self._model)
