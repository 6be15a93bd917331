"""One line that records a PyTorch model's values, gradients, updates, activations and learning rates."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Self

import torch
from torch.utils.hooks import RemovableHandle

from ._arrays import Reduction, number, summarize
from ._recorder import Recorder

__all__ = ["Watch", "watch"]


def watch(
    model: torch.nn.Module,
    optimizer: torch.optim.Optimizer,
    recorder: Recorder,
    *,
    activations: bool = True,
    start: int | None = None,
) -> Watch:
    """Records the tensors of each optimiser step that is due.

    The tensors go into the step that `recorder.step` or `recorder.log` begins for that batch, whether before or after
    `optimizer.step()`. If neither is called, the numbering continues from the last step, or begins at `start`.
    """
    return Watch(model, optimizer, recorder, activations, start)


class Watch:
    """The hooks that `watch` has installed. As a context manager, it removes them at the end."""

    def __init__(
        self,
        model: torch.nn.Module,
        optimizer: torch.optim.Optimizer,
        recorder: Recorder,
        activations: bool,
        start: int | None,
    ) -> None:
        self._model, self._recorder, self._has_activations = model, recorder, activations
        if start is not None:
            recorder._last = start - 1
        # What was measured while no step was open, and whether the optimiser has stepped since.
        self._waiting: list[Callable[[], None]] = []
        self._is_waiting_complete = False
        self._has_open_step_optimised = False
        # A step was due and had no optimiser step to measure, so the next one makes up for it.
        self._is_owed = False
        self._was_measured = False
        self._before: list[tuple[str, torch.Tensor, torch.Tensor]] = []
        self._reduction: Reduction | None = None
        self._has_closure = False
        self._layer_handles: list[RemovableHandle] = []
        self._handles = [
            model.register_forward_pre_hook(_Hook(self, self._before_forward)),
            model.register_forward_hook(_Hook(self, self._after_forward), always_call=True),
            optimizer.register_step_pre_hook(_Hook(self, self._before_step)),
            optimizer.register_step_post_hook(_Hook(self, self._after_step)),
        ]
        recorder._contributors.append(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()

    def remove(self) -> None:
        """Records any pending measurements, and removes the hooks from the model and the optimiser."""
        if self in self._recorder._contributors:
            self.flush()
            self._recorder._contributors.remove(self)
        for handle in self._handles + self._layer_handles:
            handle.remove()

    def step_began(self) -> None:
        waiting, self._waiting = self._waiting, []
        for action in waiting:
            action()
        self._has_open_step_optimised, self._is_waiting_complete = self._is_waiting_complete, False

    def logged(self) -> None:
        """Measures the values and any remaining gradients if a non-finite loss has just made the step due."""
        reduction = self._recorder._reduction(None)
        if reduction is not None and self._has_open_step_optimised and not self._was_measured:
            self._reduction = reduction
            self._measure_gradients(None)
            self._measure_values()

    def step_ends(self) -> None:
        is_due = self._recorder._reduction(None) is not None
        self._is_owed = (self._is_owed or is_due) and not self._was_measured
        self._was_measured = False

    def flush(self) -> None:
        """Ends a step that `log` left open, and records a finished batch that was given no step."""
        recorder = self._recorder
        if recorder._is_open_by_log:
            recorder._end_step()
        if self._is_waiting_complete and not recorder._is_closed:
            recorder.step(recorder._next_iteration())
            recorder._end_step()
            recorder._is_counted_by_watch = True

    def _due(self) -> Reduction | None:
        recorder = self._recorder
        if self._is_owed:
            return recorder._distributions
        return recorder._reduction(None if recorder._open else recorder._next_iteration(recorder._stride))

    def _give(self, action: Callable[[], None]) -> None:
        if self._recorder._open:
            action()
        else:
            self._waiting.append(action)

    def _measure(self, role: str, name: str, values: torch.Tensor) -> None:
        with self._recorder._guard(name):
            summary = summarize(values, self._reduction or Reduction())
            self._give(partial(self._recorder._native.summary, role, name, summary))

    def _make_due(self) -> None:
        self._give(partial(self._recorder._native.make_due, self._reduction != Reduction()))

    def _before_forward(self, *_: object) -> None:
        if not torch.is_grad_enabled():
            return
        self.flush()
        self._reduction = self._due()
        if self._reduction is None or not self._has_activations:
            return
        self._make_due()
        for name, module in self._model.named_modules():
            if next(module.children(), None) is None or next(module.parameters(recurse=False), None) is not None:
                hook = _Hook(self, partial(self._after_layer, name or type(module).__name__))
                self._layer_handles.append(module.register_forward_hook(hook))

    def _after_layer(self, name: str, _module: object, _inputs: object, output: object) -> None:
        if (tensor := next(_floats(output), None)) is not None:
            self._measure("activations", name, tensor)

    def _after_forward(self, *_: object) -> None:
        while self._layer_handles:
            self._layer_handles.pop().remove()

    def _before_step(self, optimizer: torch.optim.Optimizer, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if self._has_open_step_optimised or self._is_waiting_complete:
            self.flush()
        self._reduction, self._before = self._due(), []
        if self._reduction is None:
            return
        self._make_due()
        rates = {id(param): group.get("lr") for group in optimizer.param_groups for param in group["params"]}
        # A closure computes the gradients within the step.
        self._has_closure = any(callable(value) for value in (*args, *kwargs.values()))
        for name, param in self._model.named_parameters():
            if id(param) in rates and param.requires_grad:
                self._before.append((name, param, param.detach().clone()))
                if (rate := rates[id(param)]) is not None:
                    self._give(partial(self._recorder._native.learning_rate, name, number(rate)))
        if not self._has_closure:
            # A gradient scaler leaves it to a fused optimiser to unscale.
            self._measure_gradients(getattr(optimizer, "grad_scale", None))

    def _measure_gradients(self, scale: torch.Tensor | None) -> None:
        for name, param in self._model.named_parameters():
            if param.grad is not None:
                self._measure("gradients", name, param.grad if scale is None else param.grad / scale.to(param.device))

    def _after_step(self, *_: object) -> None:
        before, self._before = self._before, []
        if self._recorder._open:
            self._has_open_step_optimised = True
        else:
            self._is_waiting_complete = True
        if self._reduction is None:
            return
        if self._has_closure:
            self._measure_gradients(None)
        for name, param, old in before:
            wide = torch.promote_types(param.dtype, torch.float32)
            self._measure("updates", name, old.to(wide).neg_().add_(param.detach()))
        self._measure_values()

    def _measure_values(self) -> None:
        for name, param in self._model.named_parameters():
            self._measure("parameters", name, param)
        self._give(partial(setattr, self, "_was_measured", True))


class _Hook:
    """A hook that never raises, and that does nothing in a pickled or deep-copied model."""

    def __init__(self, owner: Watch | None = None, action: Callable[..., None] | None = None) -> None:
        self._owner, self._action = owner, action

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def __call__(self, *args: object) -> None:
        if self._owner and self._action:
            recorder = self._owner._recorder
            if not recorder._is_closed and recorder._process == os.getpid():
                with recorder._guard("the model"):
                    self._action(*args)

    def __reduce__(self) -> tuple[type[_Hook], tuple[()]]:
        return _Hook, ()


def _floats(output: object) -> Iterator[torch.Tensor]:
    if isinstance(output, torch.Tensor):
        if output.is_floating_point():
            yield output
    elif isinstance(output, tuple | list | Mapping):
        for item in output.values() if isinstance(output, Mapping) else output:
            yield from _floats(item)
