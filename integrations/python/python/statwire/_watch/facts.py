"""Slips of a training loop that no tensor shows. Each is recorded as a scalar, from which readers make a finding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from enum import Enum

import torch
from torch.optim import Optimizer

from .._native import Summary
from .batch import Group

_LEAST_JUMP = 3


class Fact(Enum):
    """Its value is the scalar, which counts how often it has held in a row."""

    NO_STEP = "watch/passes_without_step"
    CLEARED_EARLY = "watch/steps_without_gradients"
    NOT_CLEARED = "watch/steps_without_clearing"
    SKIPPED = "watch/skipped_steps"
    F16 = "watch/f16_faults"


# An optimiser that another one's backward passes reach throws some away in each batch.
_LEAST_PASSES = 32


class Facts:
    def __init__(self, record: Callable[[str, float], None]) -> None:
        self._record = record
        self._counts: dict[Fact, dict[int, int]] = defaultdict(dict)
        self._recorded: dict[Fact, int] = {}
        # The backward passes of each optimiser that has never stepped, and the latest rates of the others.
        self._passes: dict[int, int] = defaultdict(int)
        self._rates: dict[int, list[object]] = {}

    def note(self, fact: Fact, holds: bool, optimizer: Optimizer | None = None) -> None:
        if (count := self._counts[fact].get(id(optimizer), 0)) or holds:
            self._set(fact, id(optimizer), count + 1 if holds else 0)

    def _set(self, fact: Fact, optimizer: int, count: int) -> None:
        """Records the highest count of any optimiser, when that has doubled or ended."""
        self._counts[fact][optimizer] = count
        count, recorded = max(self._counts[fact].values()), self._recorded.get(fact, 0)
        if count != recorded and (count >= 2 * recorded or count < recorded):
            self._recorded[fact] = count
            self._record(fact.value, count)

    def backward_ended(self, optimizer: Optimizer) -> None:
        if id(optimizer) not in self._rates:
            self._passes[id(optimizer)] += 1

    def passing_again(self, optimizer: Optimizer, param: torch.Tensor) -> None:
        """A pass follows another without a step. Unless the gradients were cleared, that may be accumulation."""
        if (passes := self._passes.get(id(optimizer), 0)) >= _LEAST_PASSES and _is_cleared(param):
            self._set(Fact.NO_STEP, id(optimizer), passes)

    def end(self) -> None:
        for optimizer, passes in self._passes.items():
            self._set(Fact.NO_STEP, optimizer, passes * (passes >= _LEAST_PASSES))

    def stepped(self, optimizer: Optimizer, is_skipped: bool) -> None:
        self.note(Fact.SKIPPED, is_skipped, optimizer)
        if id(optimizer) not in self._rates:
            self._passes.pop(id(optimizer), None)
            self._set(Fact.NO_STEP, id(optimizer), 0)
            # A warm-up begins with a jump.
            self._rates[id(optimizer)] = []
            return
        rates = [group.get("lr") for group in optimizer.param_groups]
        # A jump may be over by the next due step.
        for before, after in zip(self._rates[id(optimizer)], rates, strict=False):
            if isinstance(before, int | float) and isinstance(after, int | float) and 0 < _LEAST_JUMP * before <= after:
                self._record("watch/rate_before_jump", before)
                self._record("watch/rate_after_jump", after)
                break
        self._rates[id(optimizer)] = rates


def has_lost_gradients(group: Group) -> bool:
    """Whether all that the backward pass left is gone. Zeros that it left itself are no loss."""
    params = [it for own in group.params.values() for name, it in own if name in group.gradients]
    had_values = any(not isinstance(it, Summary) or not it.is_zero() for it in group.gradients.values())
    # The smallest gradient settles it, as a rule.
    return had_values and all(map(_is_cleared, sorted(params, key=torch.numel)))


def _is_cleared(param: torch.Tensor) -> bool:
    """As far as that can be told without waiting for a device."""
    return param.grad is None or (_is_plain(param.grad) and param.grad.is_cpu and not param.grad.any())


def holds_gradient(param: torch.Tensor) -> torch.Tensor | None:
    """1 if a sample of it is not zero. The answer stays on the device."""
    if param.grad is None or not _is_plain(param.grad):
        return None
    return (param.grad.detach()[:1] if param.dim() > 1 else param.grad.detach()).any().float()


def _is_plain(tensor: torch.Tensor) -> bool:
    return type(tensor) is torch.Tensor and tensor.layout == torch.strided
