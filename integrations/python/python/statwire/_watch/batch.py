"""One batch: all that training does until each optimiser has stepped."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto

import torch
from torch.optim import Optimizer

from .._arrays import Reduction
from .measure import Measured, Part
from .model import Model, Named


class Phase(Enum):
    """How far the latest of its passes has come."""

    BETWEEN = auto()
    # The caller has given a number ahead of the pass.
    NUMBERED = auto()
    FORWARD = auto()
    BACKWARD = auto()
    # The caller has given a number after the pass.
    LOGGED = auto()


@dataclass
class Batch:
    phase: Phase = Phase.BETWEEN
    # The step number that the caller has given it so far.
    number: int | None = None
    # What to compute, once it is due.
    reduction: Reduction | None = None
    activations: list[tuple[str, Measured]] = field(default_factory=list)
    layers: set[str] = field(default_factory=set)
    stepped: set[Optimizer] = field(default_factory=set)
    parts: list[Part] = field(default_factory=list)
    # Its backward passes, and the parameters that it has measured.
    passes: int = 0
    names: set[str] = field(default_factory=set)
    # The roles of which it has only some tensors.
    incomplete: set[str] = field(default_factory=set)


@dataclass
class Group:
    """The parameters that are recorded at an optimiser's step, and what waits for that step."""

    params: dict[Model, Named] = field(default_factory=dict)
    scaler: torch.amp.GradScaler | None = None
    has_backward: bool = False
    # Whether a pass since the last step has found no gradients, and otherwise 1 if each found some that are not zero.
    # Before the first step there is nothing to clear.
    was_cleared: bool = True
    leftover: torch.Tensor | None = None
    # As the last backward pass left them, if that was measured.
    gradients: dict[str, Measured] = field(default_factory=dict)
    # During a step that is measured: its part, and each parameter with a copy of its values.
    part: Part | None = None
    copies: dict[Model, list[tuple[str, torch.Tensor, torch.Tensor]]] = field(default_factory=dict)
    # Whether it has stepped since it was last measured.
    is_owed: bool = False
