"""Which of the steps that are not due to look at for NaN, so that its birth is seen."""

from __future__ import annotations

from collections.abc import Iterable
from time import perf_counter

import torch

from .._arrays import Reduction
from .._native import Summary
from .measure import Measured, reduce

# It may take this share of the time, and save up so many seconds.
_SHARE, _MOST_SAVED = 0.01, 0.1
# What it costs PyTorch to call a hook, which cannot be timed from within.
_HOOK_SECONDS = 40e-6
_SMALL = 1 << 12


class Probe:
    """It looks only at tensors in main memory, since it would have to wait for a device."""

    def __init__(self) -> None:
        self.is_on = self.has_found = False
        # The outputs of the last batch, if it has seen them all.
        self.outputs: list[tuple[str, Measured]] = []
        # The parameters whose gradients a NaN of the backward pass would reach.
        self._sentinels: list[torch.Tensor] = []
        self._saved, self._began = _MOST_SAVED, perf_counter()
        # Whether the last batch that it looked at had NaN, and the one before. Only the first is news.
        self._has_nan = self._had_nan = False

    def aim(self, models: Iterable[list[torch.Tensor]]) -> None:
        """Takes the trained parameters of each model."""
        # Each branch has a small one, as a rule, and the first layer gets a NaN from any layer of a plain stack.
        self._sentinels = []
        for params in filter(None, models):
            self._sentinels += [min(params[:2], key=torch.numel), *(it for it in params[2:] if it.numel() <= _SMALL)]
        if not all(type(it) is torch.nn.Parameter and it.is_cpu for it in self._sentinels):
            self._sentinels = []

    def begin(self, is_wanted: bool) -> None:
        """Decides whether to look at the batch that begins."""
        elapsed, self._began = (now := perf_counter()) - self._began, now
        # A batch in which it found something was measured in full.
        self._saved = min(_MOST_SAVED, self._saved + elapsed * (_SHARE - self.has_found))
        self.is_on, self.has_found, self.outputs = is_wanted and bool(self._sentinels) and self._saved > 0, False, []
        if self.is_on:
            self._had_nan, self._has_nan = self._has_nan, False

    def finds_in_output(self, name: str, tensor: torch.Tensor) -> bool:
        self._saved -= _HOOK_SECONDS
        self.outputs += self._look([(name, tensor)]).items()
        return self.has_found

    def finds_in_gradients(self) -> bool:
        self._look([(str(index), it.grad) for index, it in enumerate(self._sentinels) if it.grad is not None])
        return self.has_found

    def _look(self, tensors: list[tuple[str, torch.Tensor]]) -> dict[str, Measured]:
        start = perf_counter()
        plain = [(name, it) for name, it in tensors if type(it) is torch.Tensor and it.is_cpu and not it.is_sparse]
        found = reduce(plain, Reduction(), self._give_up)
        self._saved -= perf_counter() - start
        # Infinities, as in a mask, do not count.
        self._has_nan = any(isinstance(it, Summary) and it.has_nan() for it in found.values())
        self.has_found = self._has_nan and not self._had_nan
        if self._has_nan and not self.has_found:
            self._give_up()
        return found

    def _give_up(self, *_: object) -> None:
        self.is_on, self.outputs = False, []
