"""Seeing forward passes without touching the model.

A hook on a module would be scripted, pickled and copied with it, so these are PyTorch's global hooks. They are
there only while they are needed, and never while `torch.compile` traces.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping

import torch
from torch._dynamo import OptimizedModule
from torch._dynamo.callback import callback_handler
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook
from torch.utils.hooks import RemovableHandle

# After so many batches without a forward pass, the model is taken to be compiled.
_MOST_UNSEEN = 2
_COMPILE_WARNING = r"Using `torch\.compile\(module\)` when there are global hooks"


def identity(module: torch.nn.Module) -> int:
    """The replicas of `DataParallel` share this with their original."""
    return id(module._forward_hooks)


def is_compiled(module: torch.nn.Module) -> bool:
    return isinstance(module, OptimizedModule | torch.jit.ScriptModule) or module._compiled_call_impl is not None


def uncompiled(action: Callable[..., None]) -> Callable[..., None]:
    eager: Callable[..., None] = torch.compiler.disable(action)  # type: ignore[no-untyped-call]
    return eager


class Forward:
    def __init__(
        self, began: Callable[[], None], output: Callable[[str, torch.Tensor], None], is_in_backward: Callable[[], bool]
    ) -> None:
        self._began, self._output, self._is_in_backward = began, output, is_in_backward
        self.modules: set[int] = set()
        self.has_missed_layers = self.has_compiled = False
        self._layers: dict[int, str] = {}
        self._before: RemovableHandle | None = None
        self._after: RemovableHandle | None = None
        self._unseen = 0
        self._when_entered, self._when_left = _outside_graphs(self._enter), _outside_graphs(self._leave)
        warnings.filterwarnings("ignore", _COMPILE_WARNING)

    def expect(self) -> None:
        """Has `began` called at the next forward pass that training makes."""
        if self._before is None and self._unseen <= _MOST_UNSEEN:
            self._before = register_module_forward_pre_hook(self._when_entered)
            if self._compiles not in callback_handler.start_callbacks:
                callback_handler.register_start_callback(self._compiles)

    def measure(self, layers: dict[int, str]) -> None:
        """Has `output` called for these layers."""
        self._layers = layers
        if layers and self._after is None:
            self._after = register_module_forward_hook(self._when_left)
        elif not layers and self._after is not None:
            self._after.remove()
            self._after = None

    def batch_ended(self) -> None:
        self._unseen += 1
        self.measure({})
        if self._unseen > _MOST_UNSEEN:
            self.stop()
        self.expect()

    def stop(self) -> None:
        self.measure({})
        if self._before is not None:
            self._before.remove()
            self._before = None

    def close(self) -> None:
        self.stop()
        if self._compiles in callback_handler.start_callbacks:
            callback_handler.remove_start_callback(self._compiles)

    def _compiles(self, *_: object) -> None:
        self.has_compiled = True
        self.stop()

    def _enter(self, module: torch.nn.Module, *_: object) -> None:
        if isinstance(module, OptimizedModule) and identity(module._orig_mod) in self.modules:
            self._unseen, self.has_missed_layers = _MOST_UNSEEN + 1, True
            self.stop()
        elif (
            identity(module) in self.modules and torch.is_grad_enabled() and not self._is_in_backward() and self._before
        ):
            self._before.remove()
            self._before, self._unseen = None, 0
            self._began()

    def _leave(self, module: torch.nn.Module, _inputs: object, output: object) -> None:
        name = self._layers.get(identity(module))
        if name is not None and torch.is_grad_enabled() and (tensor := next(_floats(output), None)) is not None:
            self._output(name, tensor)


def _outside_graphs(action: Callable[..., None]) -> Callable[..., None]:
    eager = uncompiled(action)

    def hook(*args: object) -> None:
        if not torch.compiler.is_compiling() and not torch.jit.is_tracing():  # type: ignore[attr-defined, no-untyped-call]
            eager(*args)

    return hook


def _floats(output: object) -> Iterator[torch.Tensor]:
    if isinstance(output, torch.Tensor):
        if output.is_floating_point():
            yield output
    elif isinstance(output, tuple | list | Mapping):
        for item in output.values() if isinstance(output, Mapping) else output:
            yield from _floats(item)
