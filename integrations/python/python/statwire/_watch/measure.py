"""Measuring tensors. The results on a device stay there until the batch ends."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch

from .._arrays import Reduction, flatten, number
from .._native import Summary, summarize_all
from .device import OnDevice, Pending, fetch
from .ranks import Ranks, is_hidden_shard, is_sharded, is_whole

Measured = Summary | Pending
Tensors = Iterable[tuple[str, torch.Tensor]]
_MOST_HELD = 64 << 20


def reduce(tensors: Tensors, reduction: Reduction, skip: Callable[[str, Exception], None]) -> dict[str, Measured]:
    """A tensor that cannot be measured costs only itself. Those in main memory share PyTorch's number of threads."""
    results: dict[str, Measured] = {}
    arrays, held, on_device = {}, 0, OnDevice(reduction, results)
    for name, tensor in tensors:
        try:
            if tensor.device.type != "cpu":
                on_device.add(name, tensor)
                continue
            arrays[name] = flatten(tensor)
            # Copies, and tensors that are made on the way, must not add up.
            if (held := held + arrays[name][0].nbytes) > _MOST_HELD:
                results |= _reduce_arrays(arrays, reduction)
                arrays, held = {}, 0
        except Exception as error:
            skip(name, error)
    on_device.flush()
    return results | _reduce_arrays(arrays, reduction)


def reduce_whole(
    tensors: Tensors, reduction: Reduction | None, ranks: Ranks, skip: Callable[[str, Exception | str], None]
) -> dict[str, Measured]:
    """Gathers shards one tensor at a time. Without `reduction`, it only helps with that."""
    results: dict[str, Measured] = {}

    def whole() -> Iterator[tuple[str, torch.Tensor]]:
        for name, tensor in tensors:
            if is_sharded(tensor) and ranks.gathers:
                gathered = tensor.detach().full_tensor()  # type: ignore[attr-defined]
                results.update(reduce([(name, gathered)], reduction, skip) if reduction else {})
            elif not is_whole(tensor):
                skip(name, "statwire leaves out sharded tensors, unless they are DTensors that every rank watches")
            elif reduction:
                yield name, tensor

    with torch.no_grad():
        return reduce(whole(), reduction or Reduction(), skip) | results


def gradients_of(params: Tensors) -> Iterator[tuple[str, torch.Tensor]]:
    for name, param in params:
        if param.grad is not None:
            yield name, param if is_hidden_shard(param) else param.grad


def updates_of(copies: list[tuple[str, torch.Tensor, torch.Tensor]]) -> Iterator[tuple[str, torch.Tensor]]:
    for name, param, old in copies:
        if is_hidden_shard(param):
            yield name, param
        elif old.element_size() >= 4:
            yield name, torch.sub(param.detach(), old, out=old)
        else:
            # The difference of two narrow floats may not fit their type.
            yield name, old.float().neg_().add_(param.detach())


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
    # 1 if its gradients were added to those of the step before.
    leftover: torch.Tensor | None = None

    def add(self, role: str, name: str, result: Measured | None) -> None:
        self.tensors += [] if result is None else [(role, name, result)]

    def add_rates(self, rates: Iterable[tuple[str, Any]]) -> None:
        for name, rate in rates:
            self.rates += [] if rate is None else [(name, rate.detach().clone() if torch.is_tensor(rate) else rate)]


class Settled(NamedTuple):
    tensors: list[tuple[str, str, Summary]]
    rates: list[tuple[str, float]]
    has_overflow: bool
    has_leftover: bool


def settle(parts: list[Part]) -> Settled:
    """It waits once for each device."""
    if not parts:
        return Settled([], [], False, False)
    numbers = [it for part in parts for it in (part.scale, part.overflowed, part.leftover)]
    numbers += [rate for part in parts for _, rate in part.rates if isinstance(rate, torch.Tensor)]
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
    has_overflow = any(fetched.get(id(part.overflowed)) for part in parts)
    return Settled(tensors, rates, has_overflow, any(fetched.get(id(part.leftover)) for part in parts))
