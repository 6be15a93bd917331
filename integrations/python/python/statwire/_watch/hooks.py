"""PyTorch's hooks, as the events of a training loop. Its private APIs are used only here and in `forward`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from types import FrameType
from typing import Any, Protocol

import torch
from torch.optim import Optimizer
from torch.utils.hooks import RemovableHandle, unserializable_hook

from . import scalers
from .forward import Forward, uncompiled

Guard = Callable[[Callable[..., Any]], Callable[..., Any]]
_OUTSIDE_BACKWARD = -1


@dataclass
class Stepping:
    """An optimiser's step that is under way."""

    optimizer: Optimizer
    has_closure: bool
    scaler: torch.amp.GradScaler | None
    # Whether gradients have come from a backward pass whose end was not seen.
    has_unseen_backward: bool
    depth: int
    nested: int = 0


@dataclass(slots=True)
class _Hooked:
    """An optimiser or a parameter."""

    target: Any
    handles: list[RemovableHandle]
    # Converting a model may swap out all that is in a parameter, and these with it.
    attributes: dict[str, Any]


class Events(Protocol):
    def forward(self) -> None: ...
    def output(self, name: str, tensor: torch.Tensor, is_in_backward: bool) -> None: ...
    def accumulating(self, optimizer: Optimizer, param: torch.Tensor) -> None:
        """A pass is about to add to the gradient of this one of its parameters."""

    def backward_ended(self, reached: set[Optimizer]) -> None: ...
    def before_step(self, stepping: Stepping) -> None: ...
    def after_step(self, optimizer: Optimizer, is_skipped: bool) -> None:
        """A step that a gradient scaler skips has only this event."""


def unwrapped(optimizer: Any) -> Any:
    """Accelerate and Lightning wrap the optimiser in an object that has no hooks of its own."""
    while hasattr(optimizer, "optimizer") and (
        "_optimizer_step_pre_hooks" not in vars(optimizer) or type(optimizer).__name__.startswith("Lightning")
    ):
        optimizer = optimizer.optimizer
    return optimizer


class Hooks:
    """Each call of `events` goes through `guard`, so that nothing raises into training."""

    def __init__(self, events: Events, guard: Guard, warn: Callable[[str], None]) -> None:
        self._task, self._node = torch._C._current_graph_task_id, torch._C._current_autograd_node
        self._queue = torch.autograd.Variable._execution_engine.queue_callback
        self._events, self._warn = events, warn
        self._hook: Guard = lambda action: uncompiled(guard(action))
        self._when_backward_ends, self._when_scaled = self._hook(self._backward_ended), self._hook(self._scaled)
        self.forward = Forward(guard(self._forward), guard(self._output), lambda: self._task() != _OUTSIDE_BACKWARD)
        self._hooked: dict[tuple[Optimizer, int], _Hooked] = {}
        self._reached: set[Optimizer] = set()
        # For each optimiser, the id of the parameter that tells whether gradients are cleared.
        self._sentinels: dict[Optimizer, int] = {}
        self._queued = _OUTSIDE_BACKWARD
        self._stepping: Stepping | None = None
        # Those that are about to step an optimiser, or to skip its step.
        self._scalers: dict[Optimizer, torch.amp.GradScaler] = {}
        self._is_muted = self._is_off = self.has_scaler = False

    def attach(self, groups: Iterable[tuple[Optimizer, list[torch.Tensor]]]) -> set[Optimizer]:
        """Hooks these and nothing else. Gives the optimisers that have got a parameter."""
        wanted = {(optimizer, id(it)): it for optimizer, params in groups for it in (optimizer, *params)}
        for key in self._hooked.keys() - wanted.keys():
            for handle in self._hooked.pop(key).handles:
                handle.remove()
        self._sentinels = dict(self._sentinels.items() & wanted.keys())
        new = {key: it for key, it in wanted.items() if key not in self._hooked}
        for key, it in new.items():
            optimizer = key[0]
            if isinstance(it, torch.Tensor):
                handles = _hook_gradient(it, uncompiled(partial(self._gradient_came, optimizer)))
            else:
                before, after = self._hook(self._before), self._hook(self._after)
                handles = [optimizer.register_step_pre_hook(before), optimizer.register_step_post_hook(after)]
            self._hooked[key] = _Hooked(it, handles, vars(it))
        (scalers.listen if wanted else scalers.leave)(self._when_scaled)
        if not wanted:
            self.forward.close()
        elif new:
            self.forward.expect()
        return {optimizer for optimizer, _ in new}

    def _reconnect(self) -> bool:
        """A parameter that was swapped keeps its hooks, but autograd no longer calls them. Gives whether any was."""
        swapped = [it for it in self._hooked.values() if it.target.__dict__ is not it.attributes]
        for it in swapped:
            it.attributes = vars(it.target)
            if isinstance(param := it.target, torch.Tensor):
                # Assigning them is what connects them.
                param._post_accumulate_grad_hooks = param._post_accumulate_grad_hooks
                param._backward_hooks = param._backward_hooks
        return bool(swapped)

    def _is_heard(self) -> bool:
        if torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():  # type: ignore[no-untyped-call]
            self._warn("statwire leaves out what runs in a CUDA graph, since a replay calls no hooks")
            return False
        return not self._is_muted and not self._is_off

    def _forward(self) -> None:
        self._reconnect()
        if self._is_heard():
            self._events.forward()

    def _output(self, name: str, tensor: torch.Tensor) -> None:
        if self._is_heard():
            self._events.output(name, tensor, self._task() != _OUTSIDE_BACKWARD)

    def _gradient_came(self, optimizer: Optimizer, param: torch.Tensor) -> None:
        self._reached.add(optimizer)
        self._await_end()
        if optimizer not in self._sentinels and self._task() != _OUTSIDE_BACKWARD:
            self._hook(self._make_sentinel)(optimizer, param)

    def _make_sentinel(self, optimizer: Optimizer, param: torch.Tensor) -> None:
        """The first to get a gradient is nearest to the loss, so that it gets one in each pass."""
        key = self._sentinels[optimizer] = id(param)
        if param.requires_grad and (hooked := self._hooked.get((optimizer, key))):
            # PyTorch refuses to convert a parameter that has a weak reference, and a strong one would be a cycle.
            hook = self._hook(lambda _: self._events.accumulating(optimizer, self._hooked[optimizer, key].target))
            hooked.handles.append(param.register_hook(unserializable_hook(hook)))  # type: ignore[no-untyped-call]

    def _await_end(self) -> None:
        if (task := self._task()) not in (self._queued, _OUTSIDE_BACKWARD):
            self._queued = task
            # The ranks' reduction ends in a callback that is queued later, so this goes behind all the others.
            self._queue(lambda: self._queue(self._when_backward_ends))

    def _backward_ended(self) -> None:
        self._queued = _OUTSIDE_BACKWARD
        # Reentrant checkpointing runs a backward pass within a node of another, which then goes on to the next nodes.
        if later := [it for it, _ in getattr(self._node(), "next_functions", ()) if it is not None]:

            def go_on(_: object) -> None:
                while handles:
                    handles.pop().remove()
                self._await_end()

            handles = [it.register_prehook(self._hook(go_on)) for it in later]
            return
        reached, self._reached = self._reached, set()
        if reached and self._is_heard():
            self._events.backward_ended(reached)

    def _scaled(self, scaler: torch.amp.GradScaler, optimizer: Any, has_stepped: bool) -> None:
        if (optimizer := unwrapped(optimizer), id(optimizer)) not in self._hooked:
            return
        self.has_scaler = True
        if not has_stepped:
            self._scalers[optimizer] = scaler
        elif self._scalers.pop(optimizer, None) and self._is_heard():
            self._events.after_step(optimizer, is_skipped=True)

    def _before(self, optimizer: Optimizer, args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
        # The `step` of a subclass calls that of its base, which has the hooks too. A step that raised is not deeper.
        depth = _depth()
        if self._stepping is not None and depth > self._stepping.depth:
            self._stepping.nested += 1
            return None
        if self._task() != _OUTSIDE_BACKWARD:
            self._warn("statwire cannot watch an optimiser that steps inside the backward pass, and leaves tensors out")
            self._is_off = True
            self.forward.stop()
        has_closure = any(map(callable, (*args[1:], *kwargs.values())))
        if self._reconnect() and not has_closure:
            self._reached.update(it for it, _ in self._hooked)
        scaler, is_reached = self._scalers.pop(optimizer, None), optimizer in self._reached
        self._stepping, self._is_muted = Stepping(optimizer, has_closure, scaler, is_reached, depth), False
        self._reached.discard(optimizer)
        if not self._is_heard():
            return None
        self._events.before_step(self._stepping)
        if not has_closure:
            return None
        return (args[0], *map(self._once, args[1:])), {key: self._once(it) for key, it in kwargs.items()}

    def _once(self, argument: Any) -> Any:
        """A closure may run many times, but only the first is at the values that the step starts from."""

        def closure(*args: Any, **kwargs: Any) -> Any:
            result = argument(*args, **kwargs)
            self._is_muted = True
            return result

        return closure if callable(argument) else argument

    def _after(self, optimizer: Optimizer, *_: object) -> None:
        if self._stepping is not None and self._stepping.nested:
            self._stepping.nested -= 1
            return
        self._stepping, self._is_muted = None, False
        if self._is_heard():
            self._events.after_step(optimizer, is_skipped=False)


def _hook_gradient(param: torch.Tensor, hook: Callable[..., None]) -> list[RemovableHandle]:
    """PyTorch refuses a parameter that is frozen or lazy, though either may get gradients at any time."""
    with torch._C.DisableTorchFunctionSubclass():
        if param.is_inference() or not param.is_leaf or not (param.is_floating_point() or param.is_complex()):
            return []
        was_trained = param.requires_grad
        try:
            return [torch.Tensor.requires_grad_(param).register_post_accumulate_grad_hook(hook)]  # type: ignore[no-untyped-call]
        finally:
            torch.Tensor.requires_grad_(param, was_trained)


def _depth() -> int:
    frame: FrameType | None = sys._getframe()
    depth = 0
    while frame:
        frame, depth = frame.f_back, depth + 1
    return depth
