"""The Rust library's statistics, computed where a tensor is. Nothing here waits for the device but `fetch`.

Each function works on the rows of a matrix, so small tensors of one size share their operators. It uses only
operators that CUDA and Apple's MPS both have.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from .._arrays import Reduction, dense
from .._native import Summary

# The most values in any temporary tensor, and in a tensor that waits for others of its size.
_CHUNK, _SMALL = 1 << 22, 1 << 16
# Counters are spread over this many copies, since a GPU's threads would otherwise queue for a few addresses.
_LANES, _MOST_COUNTERS = 64, 1 << 18
# What a range is scaled by if its bins would be too narrow, are right, or would be too wide for its type.
_SCALES = (2.0**100, 1.0, 0.25)


@dataclass
class _Rows:
    """The results of some tensors, a row for each."""

    # The least and greatest value. Then for each chunk the mean, variance and sum of magnitudes, in units of the peak.
    figures: torch.Tensor
    # The NaN values of each chunk, the counts between the edges of `_edges`, and the bins with one more at each end.
    counts: torch.Tensor
    lengths: list[int]
    reduction: Reduction
    kind: torch.dtype


@dataclass
class Pending:
    """A summary that is still on its device."""

    rows: _Rows
    index: int


class OnDevice:
    """Reduces tensors into `results`. The small ones wait for `flush`, and must not change until then."""

    def __init__(self, reduction: Reduction, results: dict[str, Any]) -> None:
        self._reduction, self._results = reduction, results
        self._waiting: defaultdict[object, dict[str, torch.Tensor]] = defaultdict(dict)

    def add(self, name: str, tensor: torch.Tensor) -> None:
        tensor = dense(tensor)
        if not 0 < tensor.numel() <= _SMALL:
            self._results[name] = reduce_on_device(tensor, self._reduction)
            return
        self._waiting[tensor.device, tensor.dtype, tensor.numel()][name] = tensor.reshape(-1)
        if sum(len(it) * next(iter(it.values())).numel() for it in self._waiting.values()) > _CHUNK - _SMALL:
            self.flush()

    def flush(self) -> None:
        while self._waiting:
            _, tensors = self._waiting.popitem()
            matrix = torch.stack(list(tensors.values()))
            rows = _reduce(lambda: iter([matrix]), matrix, self._reduction)  # noqa: B023
            self._results.update({name: Pending(rows, index) for index, name in enumerate(tensors)})


def reduce_on_device(tensor: torch.Tensor, reduction: Reduction) -> Pending | Summary:
    tensor = dense(tensor)
    if tensor.numel() == 0:
        return _without_finite_values(0, 0, reduction)
    in_memory_order = tensor.permute(sorted(range(tensor.dim()), key=tensor.stride, reverse=True))
    return Pending(_reduce(lambda: _chunks(in_memory_order), tensor, reduction), 0)


def _chunks(tensor: torch.Tensor) -> Iterator[torch.Tensor]:
    """Matrices of one row. Where the values have gaps between them, one chunk is copied at a time."""
    if tensor.is_contiguous() or tensor.numel() <= _CHUNK:
        yield from tensor.reshape(1, -1).split(_CHUNK, 1)  # type: ignore[no-untyped-call]
    else:
        for part in tensor.split(max(1, _CHUNK // tensor[0].numel())):  # type: ignore[no-untyped-call]
            yield from _chunks(part.squeeze(0))


def _reduce(chunks: Callable[[], Iterator[torch.Tensor]], like: torch.Tensor, reduction: Reduction) -> _Rows:
    wide = _widest(like.device)
    own = torch.float32 if like.is_floating_point() and like.element_size() <= 4 else wide
    exponents, bins = _Tally(_edges(own, like.device)), _Tally(_bin_edges(own, like.device, reduction.bins))
    lengths, nans, lows, highs, moments = [], [], [], [], []
    for chunk in chunks():
        values = chunk.to(own)
        exponents.add(values)
        lengths.append(values.size(1))
        nans.append(values.isnan().sum(1, keepdim=True))
        lows.append(values.nan_to_num(math.inf, math.inf, math.inf).amin(1, keepdim=True))
        highs.append(values.nan_to_num(-math.inf, -math.inf, -math.inf).amax(1, keepdim=True))
    ends = torch.cat([*lows, *highs], 1)
    if len(lengths) > 1:
        ends = torch.stack([ends[:, : len(lows)].amin(1), ends[:, len(lows) :].amax(1)], 1)
    peak = (wide_ends := ends.to(wide)).abs().amax(1, keepdim=True)
    place = _placing(ends, reduction.bins) if reduction.bins else None
    for chunk in chunks():
        # These are widened within the operators.
        values = chunk if chunk.dtype in (torch.float16, torch.bfloat16) else chunk.to(own)
        # No square leaves the range then. The zeros that stand for the other values are taken out in `_summary`.
        scaled = (values / peak).nan_to_num_(0.0, 0.0, 0.0)
        moments += [scaled.mean(1), scaled.var(1, correction=0), torch.linalg.vector_norm(scaled, 1, 1)]
        if place:
            bins.add(place(values))
    figures = torch.cat([wide_ends, *(it.unsqueeze(1) for it in moments)], 1)
    return _Rows(figures, torch.cat([*nans, *exponents.total(), *bins.total()], 1), lengths, reduction, own)


def _placing(ends: torch.Tensor, bins: int) -> Callable[[torch.Tensor], torch.Tensor]:
    """Gives each value its position among the bins, rounded as the library does."""
    constants = _table((bins, torch.finfo(ends.dtype).tiny, math.inf, *_SCALES), ends.dtype, ends.device)
    # The divisor is a tensor, because dividing by a number multiplies by its reciprocal and moves values on an edge.
    divisor, limits, scales = constants[:1], constants[1:3], constants[3:]
    scale = scales[torch.bucketize((ends[:, 1:] - ends[:, :1]) / divisor, limits, right=True)]
    low, high = (ends * scale).split(1, 1)  # type: ignore[no-untyped-call]
    start, width = -low, (high - low) / divisor
    return lambda values: torch.addcmul(start, values, scale).div_(width)


class _Tally:
    """Counts the values between edges. `bincount` and `histc` would wait for the device."""

    def __init__(self, edges: torch.Tensor) -> None:
        self._edges = edges
        self._counters: torch.Tensor | None = None

    def add(self, values: torch.Tensor) -> None:
        (rows, length), size = values.shape, len(self._edges) + 1
        if self._counters is None:
            lanes = min(_LANES, 1 << max(0, (_MOST_COUNTERS // size).bit_length() - 1)) if length > _SMALL else 1
            self._counters = torch.zeros(rows, size, lanes, dtype=torch.int32, device=values.device)
        lanes = math.gcd(length, self._counters.size(2))
        keys = torch.bucketize(values, self._edges, right=True).view(rows, -1, lanes)
        self._counters.scatter_add_(1, keys, _table((1,), torch.int32, values.device).expand(keys.shape))

    def total(self) -> list[torch.Tensor]:
        return [] if self._counters is None else [self._counters.sum(2)]


@lru_cache
def _table(values: tuple[float, ...], kind: torch.dtype, device: torch.device) -> torch.Tensor:
    with torch.inference_mode(False):
        return torch.from_numpy(np.array(values, _name(kind))).to(device, non_blocking=True)


@lru_cache
def _edges(kind: torch.dtype, device: torch.device) -> torch.Tensor:
    """Between these lie -inf, the negative values of each exponent, zero, the positive ones, and inf with NaN."""
    limits = np.finfo(_name(kind))
    powers = np.ldexp(limits.dtype.type(1), np.arange(limits.minexp - limits.nmant, limits.maxexp))
    return _table((limits.min, *np.nextafter(-powers[::-1], 0), *powers, math.inf), kind, device)


@lru_cache
def _bin_edges(kind: torch.dtype, device: torch.device, bins: int) -> torch.Tensor:
    return _table((*range(bins), math.inf), kind, device)


def fetch(items: list[Pending | torch.Tensor]) -> dict[int, Any]:
    """By `id`, the summary of each pending one and the value of each single number, in one copy from each device."""
    by_device: defaultdict[torch.device, dict[int, torch.Tensor]] = defaultdict(dict)
    for item in items:
        if isinstance(item, Pending):
            by_device[item.rows.counts.device] |= {id(it): it for it in (item.rows.figures, item.rows.counts)}
        else:
            by_device[item.device][id(item)] = item.detach().reshape(1, 1).to(_widest(item.device))
    arrays = {}
    for parts in by_device.values():
        words = torch.cat([part.view(-1).view(torch.int32) for part in parts.values()]).cpu().numpy()
        for key, part in parts.items():
            head, words = np.split(words, [part.nbytes // 4])
            arrays[key] = head.view(_name(part.dtype)).reshape(part.shape)
    return {
        id(it): _summary(it.rows, arrays[id(it.rows.figures)][it.index], arrays[id(it.rows.counts)][it.index])
        if isinstance(it, Pending)
        else arrays[id(it)].item()
        for it in items
    }


def _summary(rows: _Rows, figures: Any, counts: Any) -> Summary:
    limits, lengths, reduction = np.finfo(_name(rows.kind)), np.array(rows.lengths), rows.reduction
    least = limits.minexp - limits.nmant
    span = limits.maxexp - least
    nans, below, negative, zeros, positive, above, bins = np.split(
        counts, np.cumsum([len(lengths), 1, span, 1, span, 1])
    )
    nan, count = int(nans.sum()), int(negative.sum() + zeros[0] + positive.sum())
    infinite = int(below[0] + above[0]) - nan
    if count == 0:
        return _without_finite_values(nan, infinite, reduction)
    (low, high), (means, variances, magnitudes) = figures[:2].tolist(), figures[2:].astype(float).reshape(-1, 3).T
    peak, mean = max(high, -low), float(lengths @ means) / count
    spread = float(lengths @ (variances + (means - mean) ** 2)) - (nan + infinite) * mean * mean
    spread = max(spread, 0.0) if low < high else 0.0
    stdev, norm = math.sqrt(spread / max(count - 1, 1)), math.sqrt(spread + count * mean * mean)
    moments = [min(max(mean * peak, low), high), stdev * peak, float(magnitudes.sum()) / count * peak, norm * peak]
    histogram = bins[1:-1].tolist() if low < high else [count, *[0] * reduction.bins][: reduction.bins]
    present = np.flatnonzero((negative[::-1] + positive) * reduction.exponents).tolist()
    exponents = [(least + it, int(positive[it]), int(negative[-1 - it])) for it in present]
    return Summary([count, int(zeros[0]), nan, infinite], [*moments, low, high], histogram, exponents)


def _without_finite_values(nan: int, infinite: int, reduction: Reduction) -> Summary:
    return Summary([0, 0, nan, infinite], [math.nan] * 3 + [0.0] + [math.nan] * 2, [0] * reduction.bins, [])


def _widest(device: torch.device) -> torch.dtype:
    # Apple's GPUs have no float64.
    return torch.float32 if device.type == "mps" else torch.float64


def _name(kind: torch.dtype) -> str:
    return str(kind).removeprefix("torch.")
