"""One line that records a PyTorch model's values, gradients, updates, activations and learning rates."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self

import torch

from ._read import Texts, listed
from ._recorder import Recorder
from ._watch.hooks import unwrapped
from ._watch.model import Request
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
    scaler: torch.amp.GradScaler | None = None,
) -> Watch:
    """Records the tensors of each optimiser step that is due.

    The tensors go into the step that `recorder.step` or `recorder.log` begins for that batch, whether before or after
    `optimizer.step()`. If neither is called, the numbering continues from the last step, or begins at `start`.

    `name` goes before the name of each tensor. `include` keeps the parameters and layers whose name matches, with the
    wildcards `*` and `?`. Updates need a copy of the weights: `updates` is the most bytes to copy in one step, which
    by default is 256 MiB. `scaler` is needed only if neither its `step` nor its `unscale_` is called.
    """
    if start is not None:
        recorder._native.count_from(start)
    optimizers = [unwrapped(it) for it in (optimizer if isinstance(optimizer, Iterable) else [optimizer])]
    budget = _UPDATE_BYTES if updates is True else int(updates)
    request = Request(model, optimizers, name, listed(include), activations, budget, scaler)
    # A PyTorch that lacks one of the private APIs fails here, once, and not in training.
    with recorder._guard("the model"):
        recorder._watcher = recorder._watcher or Watcher(recorder)
        recorder._watcher.add(request)
    return Watch(recorder, request)


class Watch:
    """The hooks that `watch` has installed. They go with `remove`, at the end of a `with`, or with the recorder."""

    def __init__(self, recorder: Recorder, request: Request) -> None:
        self._recorder, self._request = recorder, request

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()

    def remove(self) -> None:
        """Records any pending measurements, and removes the hooks."""
        if self._recorder._watcher:
            self._recorder._watcher.remove(self._request)
