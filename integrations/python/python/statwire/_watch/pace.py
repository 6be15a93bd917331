"""How seldom to measure, so that measuring takes a small share of the run's time."""

from __future__ import annotations

from itertools import count

from .._native import DEFAULT_PERIOD

_SHARE, _FREE_SECONDS = 0.02, 1.0
# A period is shortened only if the shorter one has this much room, so that it does not change at each step.
_MARGIN = 1.5


class Pace:
    def __init__(self, now: float) -> None:
        self.period = DEFAULT_PERIOD
        # The seconds that were spent since the last review, and before.
        self.cost = self._spent = 0.0
        self._began = self._reviewed = now
        self._iteration: int | None = None

    def review(self, iteration: int, now: float) -> int:
        """Gives the period after a measured step."""
        steps = 1 if self._iteration is None else max(1, iteration - self._iteration)
        step_seconds = max(now - self._reviewed - self.cost, 1e-9) / steps
        self._spent += self.cost
        debt = max(0.0, self._spent - _FREE_SECONDS - _SHARE * (now - self._began))
        needed = (self.cost + debt) / (_SHARE * step_seconds) if self._spent > _FREE_SECONDS else 0.0
        self.period = max(_rounded(needed), min(self.period, _rounded(needed * _MARGIN)))
        self.cost, self._reviewed, self._iteration = 0.0, now, iteration
        return self.period


def _rounded(steps: float) -> int:
    """Up to 10, 20, 50, 100 and so on."""
    periods = (int(DEFAULT_PERIOD * 10**power * factor) for power in count() for factor in (1, 2, 5))
    return next(it for it in periods if it >= min(steps, 1e18))
