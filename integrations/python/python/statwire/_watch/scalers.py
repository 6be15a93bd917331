"""Which gradient scaler serves which optimiser. Only their calls link the two, so those are wrapped during a watch."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from torch.amp import GradScaler

# It gets the scaler, the optimiser, and whether the scaler's `step` has returned.
Listener = Callable[[GradScaler, Any, bool], None]

_listeners: set[Listener] = set()
_originals: dict[str, Callable[..., Any]] = {}


def listen(listener: Listener) -> None:
    _listeners.add(listener)
    for name in {"unscale_", "step"} - _originals.keys():
        _originals[name] = getattr(GradScaler, name)
        setattr(GradScaler, name, _telling(_originals[name], is_step=name == "step"))


def leave(listener: Listener) -> None:
    _listeners.discard(listener)
    for name, original in list(_originals.items()):
        # One that someone else has wrapped since has to stay.
        if not _listeners and getattr(getattr(GradScaler, name), "__wrapped__", None) is original:
            setattr(GradScaler, name, _originals.pop(name))


def _telling(method: Callable[..., Any], is_step: bool) -> Callable[..., Any]:
    @wraps(method)
    def wrapper(self: GradScaler, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        listeners = list(_listeners) if self.is_enabled() else []
        for listener in listeners:
            listener(self, optimizer, False)
        result = method(self, optimizer, *args, **kwargs)
        for listener in listeners if is_step else ():
            listener(self, optimizer, True)
        return result

    return wrapper
