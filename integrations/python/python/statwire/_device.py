"""The Rust library's tensor statistics, computed with PyTorch's operators so that a tensor stays on its device."""

import math

import torch

from ._arrays import Reduction
from ._native import Summary

# The most values in any temporary tensor.
_CHUNK = 1 << 24
# frexp gives one more than the binary exponent, which is at least -1074.
_LEAST_EXPONENT, _EXPONENTS = -1074, 2098


def summarize_on_device(tensor: torch.Tensor, reduction: Reduction) -> Summary:
    """Only the statistics are copied to the host."""
    # Apple's GPUs have no float64.
    wide = torch.float32 if tensor.device.type == "mps" else torch.float64
    own = torch.float32 if tensor.is_floating_point() and tensor.element_size() <= 4 else wide
    chunks = torch.split(tensor.reshape(-1), _CHUNK) if tensor.numel() else ()

    counts = torch.zeros(4, dtype=torch.int64, device=tensor.device)
    ends = torch.full((2,), math.inf, dtype=own, device=tensor.device)
    for chunk in chunks:
        values = chunk.to(own)
        finite = values.isfinite()
        counts += torch.stack([finite.sum(), (values == 0).sum(), values.isnan().sum(), values.isinf().sum()])
        least = torch.stack([values.where(finite, math.inf).min(), (-values).where(finite, math.inf).min()])
        ends = ends.minimum(least)
    count, low, high = int(counts[0]), float(ends[0]), -float(ends[1])
    if count == 0:
        return Summary(counts.tolist(), [math.nan] * 3 + [0.0] + [math.nan] * 2, [0] * reduction.bins, [])

    # A power of two that keeps the squares within range.
    peak = max(high, -low)
    scale = 2.0**-600 if peak > 1e100 else 2.0**600 if 0 < peak < 1e-100 else 1.0

    def scaled(chunk: torch.Tensor, centre: torch.Tensor | float) -> torch.Tensor:
        values = chunk.to(wide)
        return (values * scale - centre).where(values.isfinite(), 0.0)

    mean = torch.stack([scaled(chunk, 0.0).sum() for chunk in chunks]).sum() / count
    magnitudes = torch.stack([scaled(chunk, 0.0).abs().sum() for chunk in chunks]).sum()
    squares = torch.stack([scaled(chunk, mean).square().sum() for chunk in chunks]).sum()
    centre, magnitude, spread = torch.stack([mean, magnitudes / count, squares]).tolist()
    stdev, norm = math.sqrt(spread / max(count - 1, 1)), math.sqrt(spread + count * centre * centre)
    figures = [min(max(centre / scale, low), high), stdev / scale, magnitude / scale, norm / scale, low, high]

    histogram: list[int] = []
    if reduction.bins:
        parts = [_bins(chunk.to(own), low, high, reduction.bins, scale, wide) for chunk in chunks]
        histogram = torch.stack(parts).sum(0).tolist()
    exponents = []
    if reduction.exponents:
        table = torch.stack([_exponents(chunk.to(own)) for chunk in chunks]).sum(0).view(-1, 2).tolist()
        exponents = [(_LEAST_EXPONENT + index, plus, minus) for index, (plus, minus) in enumerate(table)]
    return Summary(counts.tolist(), figures, histogram, exponents)


def _bins(values: torch.Tensor, low: float, high: float, bins: int, scale: float, wide: torch.dtype) -> torch.Tensor:
    finite = values.isfinite()
    # These are tensors, because dividing by a number multiplies by its reciprocal and moves values on an edge.
    first, last, count = values.new_tensor([low, high, bins])
    width = (last - first) / count
    if not torch.finfo(values.dtype).tiny <= float(width) < math.inf:
        values = values.to(wide) * scale
        first, width = values.new_tensor([low * scale, (high * scale - low * scale) / bins or 1.0])
    return _tally(((values - first) / width).clamp(max=bins - 1).where(finite, bins).long(), bins)


def _exponents(values: torch.Tensor) -> torch.Tensor:
    keys = 2 * (torch.frexp(values).exponent.long() - 1 - _LEAST_EXPONENT) + (values < 0)
    return _tally(keys.where(values.isfinite() & (values != 0), 2 * _EXPONENTS), 2 * _EXPONENTS)


def _tally(keys: torch.Tensor, length: int) -> torch.Tensor:
    """Counts each key below `length`. Callers give the key `length` to values that must not be counted."""
    return torch.bincount(keys, minlength=length + 1)[:length]
