"""Looking for NaN in the steps that are not due, so that its birth is seen."""

from __future__ import annotations

import math
from time import perf_counter

import torch

# It may take this share of the time, and save up so many seconds.
_SHARE, _MOST_SAVED = 0.01, 0.1
# What it costs PyTorch to call a hook, which cannot be timed from within.
_HOOK_SECONDS = 40e-6


class Probe:
    """It looks only at tensors in main memory, since it would have to wait for a device."""

    def __init__(self) -> None:
        self.is_on = self.has_found = False
        self._saved, self._began = _MOST_SAVED, perf_counter()
        # Whether the last batch that it looked at had NaN, and the one before. Only the first is news.
        self._has_nan = self._had_nan = False

    def begin(self, is_wanted: bool) -> None:
        """Decides whether to look at the batch that begins."""
        elapsed, self._began = (now := perf_counter()) - self._began, now
        # A batch in which it found something was measured in full.
        self._saved = min(_MOST_SAVED, self._saved + elapsed * (_SHARE - self.has_found))
        self.is_on, self.has_found = is_wanted and self._saved > 0, False
        if self.is_on:
            self._had_nan, self._has_nan = self._has_nan, False

    def finds_nan(self, tensor: torch.Tensor | None, is_hooked: bool = False) -> bool:
        """Infinities of one sign, as in a mask, do not count."""
        start = perf_counter()
        if type(tensor) is torch.Tensor and tensor.is_cpu and tensor.layout == torch.strided:
            try:
                self._has_nan = math.isnan(tensor.detach().sum())
            except (RuntimeError, TypeError):
                # As under `vmap`, where a tensor has no one value.
                self.is_on = False
        self._saved -= perf_counter() - start + is_hooked * _HOOK_SECONDS
        self.is_on &= not self._has_nan
        self.has_found = self._has_nan and not self._had_nan
        return self.has_found
