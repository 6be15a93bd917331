"""Which tensors a watched model has, and what they are called."""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase

import torch
from torch.nn.utils.parametrize import ParametrizationList

from .ranks import Ranks


class Model:
    def __init__(
        self, module: torch.nn.Module, name: str | None, include: list[str], has_activations: bool, update_bytes: int
    ) -> None:
        self.module, self.name, self.has_activations, self.update_bytes = module, name, has_activations, update_bytes
        self.include = [pattern.replace("[", "[[]") for pattern in include]
        self.optimizers: list[torch.optim.Optimizer] = []
        self.ranks = Ranks()
        self._next_update = 0

    def parameters(self) -> Iterator[tuple[str, torch.Tensor]]:
        """Those that have values, so none of a lazy layer that has not run."""
        for name, param in self.module.named_parameters():
            if self._is_included(name) and not torch.nn.parameter.is_lazy(param):
                yield self.named(name), param

    def layers(self) -> Iterator[tuple[str, torch.nn.Module]]:
        """The modules with parameters or without children. A parametrisation makes a weight, and is no layer."""
        inner = {
            id(part)
            for module in self.module.modules()
            if isinstance(module, torch.nn.ModuleDict)
            and any(isinstance(child, ParametrizationList) for child in module.children())
            for part in module.modules()
        }
        for name, module in self.module.named_modules():
            children = [id(child) in inner for child in module.children()]
            is_layer = not children or any(children) or next(module.parameters(recurse=False), None) is not None
            if is_layer and id(module) not in inner and self._is_included(name):
                yield self.named(name or type(module).__name__), module

    def choose_for_updates(self, params: list[tuple[str, torch.Tensor]]) -> list[tuple[str, torch.Tensor]]:
        """As many as the budget has room for. If that is not all, they take turns."""
        chosen, room = [], self.update_bytes
        first = self._next_update if self._next_update < len(params) else 0
        for index in [*range(first, len(params)), *range(first)]:
            size = params[index][1].numel() * params[index][1].element_size()
            if size <= room:
                chosen.append(params[index])
                room -= size
            elif size <= self.update_bytes:
                self._next_update = index
                break
        return chosen if self.update_bytes else []

    def named(self, name: str) -> str:
        return f"{self.name}.{name}" if self.name else name

    def _is_included(self, name: str) -> bool:
        return not self.include or any(
            fnmatchcase(it, pattern) for pattern in self.include for it in (name, self.named(name))
        )
