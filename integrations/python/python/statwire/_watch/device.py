"""The Rust library's statistics, computed where a tensor is. Nothing here waits for the device but `fetch`.

It uses only operators that CUDA and Apple's MPS both have.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from .._arrays import Reduction, dense
from .._native import Summary

# The most values in any temporary tensor.
_CHUNK = 1 << 22
# Counters are spread over this many copies, since a GPU's threads would otherwise queue for a few addresses.
_LANES, _MOST_COUNTERS = 64, 1 << 18


@dataclass(frozen=True)
class _Format:
    bits: torch.dtype
    fraction: int
    bias: int
    # Beyond a magnitude of `large`, and below its reciprocal, values are scaled to keep their squares in range.
    large: float
    scale: float

    @property
    def exponents(self) -> int:
        return 2 * self.bias + self.fraction


_FORMATS = {
    torch.float32: _Format(torch.int32, 23, 127, 1e12, 2.0**-80),
    torch.float64: _Format(torch.int64, 52, 1023, 1e100, 2.0**-600),
}


@dataclass
class Pending:
    """A summary that is still on its device."""

    # The least and greatest value and the scale; then the scaled mean, mean magnitude and sum of squared deviations.
    figures: torch.Tensor
    # The finite values, zeros, NaN and infinite values; then the bins, and the counts by exponent and sign.
    counts: torch.Tensor
    bins: int
    least_exponent: int

    def summary(self, figures: list[float], counts: Any) -> Summary:
        (low, high, scale, mean, magnitude, spread), count = figures, int(counts[0])
        bins, table = counts[4 : 4 + self.bins].tolist(), counts[4 + self.bins :].reshape(-1, 2)
        rows = table.any(1).nonzero()[0].tolist()
        exponents = [(self.least_exponent + row, int(table[row, 0]), int(table[row, 1])) for row in rows]
        if count == 0:
            return Summary(counts[:4].tolist(), [math.nan] * 3 + [0.0] + [math.nan] * 2, bins, [])
        stdev, norm = math.sqrt(spread / max(count - 1, 1)), math.sqrt(spread + count * mean * mean)
        scaled = [min(max(mean / scale, low), high), stdev / scale, magnitude / scale, norm / scale]
        return Summary(counts[:4].tolist(), [*scaled, low, high], bins, exponents)


def reduce_on_device(tensor: torch.Tensor, reduction: Reduction) -> Pending:
    tensor = dense(tensor)
    wide = _widest(tensor.device)
    own = torch.float32 if tensor.is_floating_point() and tensor.element_size() <= 4 else wide
    chunks = torch.split(tensor.reshape(-1), _CHUNK) if tensor.numel() else ()

    counts = torch.zeros(4, dtype=torch.int64, device=tensor.device)
    ends = torch.full((2,), math.inf, dtype=own, device=tensor.device)
    for chunk in chunks:
        values = chunk.to(own)
        finite = values.isfinite()
        counts += torch.stack([finite.sum(), (values == 0).sum(), values.isnan().sum(), values.isinf().sum()])
        outside = ~finite
        ends = ends.minimum(torch.stack([it.masked_fill(outside, math.inf).min() for it in (values, -values)]))
    low, high, count = ends[0], -ends[1], counts[0].to(wide)
    peak, limits = high.maximum(-low).to(wide), _FORMATS[wide]
    scale = torch.ones_like(peak).masked_fill(peak > limits.large, limits.scale)
    scale = scale.masked_fill((peak > 0) & (peak < 1 / limits.large), 1 / limits.scale)

    def scaled(chunk: torch.Tensor, centre: torch.Tensor | float) -> torch.Tensor:
        values = chunk.to(wide)
        return (values * scale - centre).masked_fill_(~values.isfinite(), 0.0)

    total = magnitudes = squares = torch.zeros_like(peak)
    for chunk in chunks:
        values = scaled(chunk, 0.0)
        total, magnitudes = total + values.sum(), magnitudes + values.abs_().sum()
    bins = counts.new_zeros(reduction.bins)
    exponents = counts.new_zeros(2 * _FORMATS[own].exponents * reduction.exponents)
    for chunk in chunks:
        squares = squares + scaled(chunk, total / count).square_().sum()
        if reduction.bins:
            bins += _bins(chunk.to(own), low, high, reduction.bins, scale)
        if reduction.exponents:
            exponents += _exponents(chunk.to(own))
    figures = torch.stack([low.to(wide), high.to(wide), scale, total / count, magnitudes / count, squares])
    least = 1 - _FORMATS[own].bias - _FORMATS[own].fraction
    return Pending(figures, torch.cat([counts, bins, exponents]), reduction.bins, least)


def fetch(items: list[Pending | torch.Tensor]) -> dict[int, Any]:
    """By `id`, the summary of each pending one and the value of each single number, in one copy from each device."""
    by_device = defaultdict(list)
    for item in items:
        parts = (
            [item.figures, item.counts]
            if isinstance(item, Pending)
            else [item.detach().reshape(1).to(_widest(item.device))]
        )
        by_device[parts[0].device].append((item, parts))
    results: dict[int, Any] = {}
    for entries in by_device.values():
        words = torch.cat([part.view(torch.int32) for _, parts in entries for part in parts]).cpu().numpy()
        for item, parts in entries:
            arrays = []
            for part in parts:
                head, words = np.split(words, [part.nbytes // 4])
                arrays.append(head.view(str(part.dtype).removeprefix("torch.")))
            figures = arrays[0].tolist()
            results[id(item)] = item.summary(figures, arrays[1]) if isinstance(item, Pending) else figures[0]
    return results


def _widest(device: torch.device) -> torch.dtype:
    # Apple's GPUs have no float64.
    return torch.float32 if device.type == "mps" else torch.float64


def _bins(values: torch.Tensor, low: torch.Tensor, high: torch.Tensor, bins: int, scale: torch.Tensor) -> torch.Tensor:
    # The divisors are tensors, because dividing by a number multiplies by its reciprocal and moves values on an edge.
    width = (high - low) / torch.full_like(low, bins)
    is_plain = (width >= torch.finfo(values.dtype).tiny) & width.isfinite()
    wide_low = low.to(scale.dtype) * scale
    wide_width = (high.to(scale.dtype) * scale - wide_low) / torch.full_like(scale, bins)
    wide = (values.to(scale.dtype) * scale - wide_low) / wide_width.masked_fill(wide_width == 0, 1.0)
    positions = ((values - low) / width).to(scale.dtype).where(is_plain, wide)
    return _tally(positions.clamp_(max=bins - 1).masked_fill_(~values.isfinite(), bins).long(), bins)


def _exponents(values: torch.Tensor) -> torch.Tensor:
    layout, magnitudes = _FORMATS[values.dtype], values.abs()
    # A subnormal value has its exponent in its fraction, so it is first made a normal one.
    is_subnormal = magnitudes < torch.finfo(values.dtype).tiny
    normal = (magnitudes * 2.0**layout.fraction).where(is_subnormal, magnitudes)
    biased = normal.view(layout.bits).div(1 << layout.fraction, rounding_mode="floor").long()
    keys = 2 * (biased - 1 + layout.fraction * ~is_subnormal) + (values < 0)
    return _tally(keys.masked_fill_(~values.isfinite() | (values == 0), 2 * layout.exponents), 2 * layout.exponents)


def _tally(keys: torch.Tensor, length: int) -> torch.Tensor:
    """Counts each key below `length`. `bincount` would wait for the device, to learn the greatest."""
    lanes = max(1, min(_LANES, _MOST_COUNTERS // (length + 1)))
    spread = keys + torch.arange(len(keys), device=keys.device) % lanes * (length + 1)
    counters = torch.zeros(lanes * (length + 1), dtype=torch.int32, device=keys.device)
    counters.scatter_add_(0, spread, counters.new_ones(1).expand(len(keys)))
    return counters.view(lanes, -1).sum(0)[:length]
