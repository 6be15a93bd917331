"""Which tensors the watched models have, and what they are called."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import count

import torch
from torch.nn.parameter import is_lazy
from torch.nn.utils.parametrize import ParametrizationList
from torch.optim import Optimizer

from .forward import identity, is_compiled
from .ranks import Ranks

Named = list[tuple[str, torch.Tensor]]


@dataclass(eq=False)
class Request:
    """One call of `watch`."""

    module: torch.nn.Module
    optimizers: list[Optimizer]
    name: str | None
    include: list[str]
    has_activations: bool
    update_bytes: int
    scaler: torch.amp.GradScaler | None


class Model:
    """A module, with all the calls that watch it. The first gives its options."""

    def __init__(self, first: Request) -> None:
        self.module, self.name, self.requests = first.module, first.name, [first]
        self.has_activations, self.update_bytes = first.has_activations, first.update_bytes
        self.ranks = Ranks()
        self._next_update = 0

    @property
    def include(self) -> list[str]:
        return [pattern for it in self.requests for pattern in it.include] * all(it.include for it in self.requests)

    def parameters(self, with_lazy: bool = False) -> Iterator[tuple[str, torch.Tensor]]:
        """A lazy layer that has not run has no values."""
        for name, param in self.module.named_parameters():
            if self._is_included(name) and (with_lazy or not is_lazy(param)):
                yield self.named(name), param

    def trained(self) -> list[torch.Tensor]:
        return [param for _, param in self.parameters() if param.requires_grad]

    def is_compiled(self) -> bool:
        return any(map(is_compiled, self.module.modules()))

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

    def choose_for_updates(self, params: Named) -> Named:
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
        patterns = [pattern.replace("[", "[[]") for pattern in self.include]
        return not patterns or any(fnmatchcase(it, pattern) for pattern in patterns for it in (name, self.named(name)))


class Models:
    def __init__(self) -> None:
        self._all: list[Model] = []

    def __iter__(self) -> Iterator[Model]:
        return iter(self._all)

    def add(self, request: Request, session: str) -> None:
        if known := next((it for it in self if it.module is request.module), None):
            return known.requests.append(request)
        self._name_apart(model := Model(request))
        model.ranks.join(list(model.parameters()), session)
        self._all.append(model)

    def remove(self, request: Request | None) -> None:
        """`None` stands for all."""
        for model in self:
            model.requests = [it for it in model.requests if request not in (it, None)]
        gone, self._all = [it for it in self if not it.requests], [it for it in self if it.requests]
        for model in gone:
            model.ranks.leave()

    def by_optimizer(self) -> dict[Optimizer, dict[Model, Named]]:
        """Each parameter goes with the first model that has it, and without an optimiser with that model's first."""
        owned: dict[Optimizer, dict[Model, Named]] = {
            optimizer: {} for model in self for it in model.requests for optimizer in it.optimizers
        }
        owners: dict[int, list[Optimizer]] = {}
        for optimizer in owned:
            for key in {id(param) for group in optimizer.param_groups for param in group["params"]}:
                owners.setdefault(key, []).append(optimizer)
        for model in self:
            first = [optimizer for it in model.requests for optimizer in it.optimizers][:1]
            for name, param in model.parameters(with_lazy=True):
                for optimizer in owners.get(id(param), first):
                    owned[optimizer].setdefault(model, []).append((name, param))
                owners[id(param)] = []
        return owned

    def scaler_of(self, optimizer: Optimizer) -> torch.amp.GradScaler | None:
        return next(
            (it.scaler for model in self for it in model.requests if it.scaler and optimizer in it.optimizers), None
        )

    def layers(self) -> dict[int, str]:
        models = [model for model in reversed(self._all) if model.has_activations and model.ranks.records]
        return {identity(layer): name for model in models for name, layer in model.layers()}

    def _name_apart(self, model: Model) -> None:
        def names(it: Model) -> dict[str, int]:
            return {name: id(part) for name, part in (*it.parameters(), *it.layers())}

        taken = {name: part for other in self for name, part in names(other).items()}
        stem, numbers = model.name or type(model.module).__name__, count(2)
        while any(taken.get(name, part) != part for name, part in names(model).items()):
            model.name = f"{stem}_{next(numbers)}"
