"""Slips of a training loop that no tensor shows. Each is recorded as a scalar, from which readers make a finding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from enum import Enum

import torch
from torch.optim import Optimizer

_LEAST_JUMP = 3


class Fact(Enum):
    """Its value is the scalar, which counts how often it has held in a row."""

    NO_STEP = "watch/passes_without_step"
    CLEARED_EARLY = "watch/steps_without_gradients"
    NOT_CLEARED = "watch/steps_without_clearing"
    SKIPPED = "watch/skipped_steps"
    F16 = "watch/f16_faults"


# Every accumulation begins with passes that no step follows.
_LEAST_RECORDED = {Fact.NO_STEP: 32}


class Facts:
    def __init__(self, record: Callable[[str, float], None]) -> None:
        self._record = record
        self._counts: dict[Fact, dict[int, int]] = defaultdict(dict)
        self._recorded: dict[Fact, int] = {}
        self._rates: dict[int, list[object]] = {}

    def note(self, fact: Fact, holds: bool, optimizer: Optimizer | None = None) -> None:
        """Records the highest count of any optimiser, when that has doubled or ended."""
        counts, recorded = self._counts[fact], self._recorded.get(fact, 0)
        counts[id(optimizer)] = counts.get(id(optimizer), 0) + 1 if holds else 0
        count = max(counts.values())
        count = count if count >= _LEAST_RECORDED.get(fact, 1) else 0
        if count != recorded and (count >= 2 * recorded or count < recorded):
            self._recorded[fact] = count
            self._record(fact.value, count)

    def backward_ended(self, optimizer: Optimizer) -> None:
        if id(optimizer) not in self._rates:
            self.note(Fact.NO_STEP, True, optimizer)

    def stepped(self, optimizer: Optimizer, is_skipped: bool) -> None:
        self.note(Fact.SKIPPED, is_skipped, optimizer)
        if id(optimizer) not in self._rates:
            self.note(Fact.NO_STEP, False, optimizer)
        rates = [group.get("lr") for group in optimizer.param_groups]
        # A jump may be over by the next due step.
        for before, after in zip(self._rates.get(id(optimizer), ()), rates, strict=False):
            if isinstance(before, int | float) and isinstance(after, int | float) and 0 < _LEAST_JUMP * before <= after:
                self._record("watch/rate_before_jump", before)
                self._record("watch/rate_after_jump", after)
                break
        self._rates[id(optimizer)] = rates


def is_cleared(param: torch.Tensor) -> bool:
    """As far as that can be told without waiting for a device."""
    return param.grad is None or (_is_plain(param.grad) and param.grad.is_cpu and not param.grad.any())


def holds_gradient(param: torch.Tensor) -> torch.Tensor | None:
    """1 if a sample of it is not zero. The answer stays on the device."""
    if param.grad is None or not _is_plain(param.grad):
        return None
    return (param.grad.detach()[:1] if param.dim() > 1 else param.grad.detach()).any().float()


def _is_plain(tensor: torch.Tensor) -> bool:
    return type(tensor) is torch.Tensor and tensor.layout == torch.strided
