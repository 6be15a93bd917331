"""The measurements of one batch. Those on a device stay there until the batch ends."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import torch

from .._arrays import Reduction, flatten, number
from .._native import Summary, summarize_all
from .device import Pending, fetch, reduce_on_device

Measured = Summary | Pending
_MOST_HELD = 64 << 20


def reduce(
    tensors: Iterable[tuple[str, torch.Tensor]], reduction: Reduction, skip: Callable[[str, Exception], None]
) -> dict[str, Measured]:
    """A tensor that cannot be measured costs only itself. Those in main memory share PyTorch's number of threads."""
    results: dict[str, Measured] = {}
    arrays, held = {}, 0
    for name, tensor in tensors:
        try:
            if tensor.device.type != "cpu":
                results[name] = reduce_on_device(tensor, reduction)
                continue
            arrays[name] = flatten(tensor)
            # Copies, and tensors that are made on the way, must not add up.
            if (held := held + arrays[name][0].nbytes) > _MOST_HELD:
                results |= _reduce_arrays(arrays, reduction)
                arrays, held = {}, 0
        except Exception as error:
            skip(name, error)
    return results | _reduce_arrays(arrays, reduction)


def _reduce_arrays(arrays: dict[str, Any], reduction: Reduction) -> dict[str, Measured]:
    summaries = summarize_all(list(arrays.values()), *reduction, torch.get_num_threads())
    return dict(zip(arrays, summaries, strict=True))


@dataclass
class Part:
    """What one step of an optimiser gave."""

    tensors: list[tuple[str, str, Measured]] = field(default_factory=list)
    rates: list[tuple[str, float | torch.Tensor]] = field(default_factory=list)
    # What a gradient scaler multiplied the loss by, and whether it has the optimiser skip this step.
    scale: torch.Tensor | None = None
    overflowed: torch.Tensor | None = None

    def add(self, role: str, results: Iterable[tuple[str, Measured]]) -> None:
        self.tensors += [(role, name, result) for name, result in results]


def settle(parts: list[Part]) -> tuple[list[tuple[str, str, Summary]], list[tuple[str, float]]]:
    """The summaries and the learning rates, with one wait for each device."""
    numbers = [it for part in parts for it in (part.scale, part.overflowed, *(rate for _, rate in part.rates))]
    wanted = [*numbers, *(result for part in parts for *_, result in part.tensors)]
    fetched = fetch([it for it in wanted if isinstance(it, torch.Tensor | Pending)])
    tensors, rates = [], []
    for part in parts:
        if fetched.get(id(part.overflowed)):
            continue
        scale = fetched.get(id(part.scale), 1.0)
        for role, name, result in part.tensors:
            summary = fetched.get(id(result), result)
            tensors.append((role, name, summary.scaled(1 / scale) if role == "gradients" and scale != 1 else summary))
        rates += [(name, number(fetched.get(id(rate), rate))) for name, rate in part.rates]
    return tensors, rates
