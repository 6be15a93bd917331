"""When to measure what: gradients as a backward pass ends, and values and updates around the optimiser's step."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from types import FrameType
from typing import Any

import torch
from torch.optim import Optimizer
from torch.utils.hooks import RemovableHandle

from .._arrays import Reduction
from .._recorder import Recorder
from .batch import Measured, Part, reduce, settle
from .forward import Forward, identity, is_compiled, is_in_backward, uncompiled
from .model import Model
from .probe import Probe
from .ranks import is_hidden_shard, is_sharded

Named = list[tuple[str, torch.Tensor]]
# A model may go on running forward without ever being stepped.
_MOST_OUTPUTS = 1 << 18
# So many batches after a due one are measured for an optimiser that steps less often than the others.
_MOST_CATCHING_UP = 32
_SMALL = 1 << 12


class Watcher:
    """All the watches of one recorder."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._models: list[Model] = []
        self._forward = Forward(self._guarded(self._forward_began), self._guarded(self._layer_ran))
        self._handles: dict[int, tuple[object, list[RemovableHandle]]] = {}
        self._when_backward_ends = uncompiled(self._guarded(self._backward_ended))
        self._probe = Probe()
        # The layers to probe, and the parameters whose gradients a NaN of the backward pass would reach.
        self._probed: dict[int, str] = {}
        self._sentinels: list[torch.Tensor] = []
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._reduction: Reduction | None = None
        self._activations: list[tuple[str, Measured]] = []
        self._outside_backward: set[str] = set()
        self._gradients: dict[str, Measured] = {}
        self._parts: list[Part] = []
        self._incomplete: set[str] = set()
        self._stepped: set[int] = set()
        self._step: _OptimiserStep | None = None
        self._backward = -1
        self._reached: set[int] = set()
        # The optimisers that have stepped since they were last measured.
        self._unmeasured: set[int] = set()
        self._catching_up = 0
        # Since the last number or optimiser step.
        self._has_begun = self._has_backward = False
        self._is_number_ahead = self._has_scaler = False
        # Whether a number has followed a backward pass, and whether one has run for the optimisers' next steps.
        self._is_batch_over = self._has_gradients = False

    def add(self, model: Model, optimizers: list[Any]) -> Model:
        if known := next((it for it in self._models if it.module is model.module), None):
            known.include = known.include + model.include if known.include and model.include else []
            model = known
        else:
            self._name_apart(model)
            model.ranks.join(list(model.parameters()), self._recorder.session_id)
            self._models.append(model)
        for optimizer in optimizers:
            # Accelerate and Lightning wrap the optimiser in an object that has no hooks of its own.
            while "_optimizer_step_pre_hooks" not in vars(optimizer) or _is_wrapper(optimizer):
                optimizer = optimizer.optimizer
            model.optimizers.append(optimizer)
        self._install()
        return model

    def remove(self, model: Model) -> None:
        if model not in self._models:
            return
        self._guarded(self.hand_over)()
        self._models.remove(model)
        self._guarded(model.ranks.leave)()
        self._install()

    def close(self) -> None:
        for model in list(self._models):
            self.remove(model)

    def forked(self) -> None:
        """What was measured is the parent's to record."""
        self._start_afresh()

    def _name_apart(self, model: Model) -> None:
        def names(it: Model) -> dict[str, int]:
            return {name: id(part) for name, part in (*it.parameters(), *it.layers())}

        taken = {name: part for other in self._models for name, part in names(other).items()}
        stem, numbers = model.name or type(model.module).__name__, count(2)
        while any(taken.get(name, part) != part for name, part in names(model).items()):
            model.name = f"{stem}_{next(numbers)}"

    def _install(self) -> None:
        """Brings the hooks up to date, since parameters can be thawed, made or replaced at any time."""
        wanted: dict[int, Any] = {id(it): it for model in self._models for it in model.optimizers}
        wanted |= {id(param): param for model in self._models for _, param in model.parameters() if param.requires_grad}
        for key in self._handles.keys() - wanted.keys():
            for handle in self._handles.pop(key)[1]:
                handle.remove()
        came = uncompiled(self._gradient_came)
        for key, it in wanted.items():
            if key in self._handles:
                continue
            if isinstance(it, torch.Tensor):
                handles = [it.register_post_accumulate_grad_hook(came)]  # type: ignore[no-untyped-call]
            else:
                before, after = (uncompiled(self._guarded(hook)) for hook in (self._before, self._after))
                handles = [it.register_step_pre_hook(before), it.register_step_post_hook(after)]
            self._handles[key] = it, handles
        self._forward.modules = {identity(it) for model in self._models for it in model.module.modules()}
        self._choose_probed()
        if self._models:
            self._forward.expect()
        else:
            self._forward.close()

    def _choose_probed(self) -> None:
        models = [it for it in self._models if it.has_activations and not any(map(is_compiled, it.module.modules()))]
        trained = [[param for _, param in it.parameters() if param.requires_grad] for it in models]
        # Each branch has a small one, as a rule, and the first layer gets a NaN from any layer of a plain stack.
        self._sentinels = [min(params[:2], key=torch.numel) for params in trained if params]
        self._sentinels += [param for params in trained for param in params[2:] if param.numel() <= _SMALL]
        is_at_hand = all(type(param) is torch.nn.Parameter and param.is_cpu for param in self._sentinels)
        self._probed = self._layers() if is_at_hand and self._sentinels else {}

    def _layers(self) -> dict[int, str]:
        models = [model for model in reversed(self._models) if model.has_activations and model.ranks.records]
        return {identity(layer): name for model in models for name, layer in model.layers()}

    def _guarded(self, action: Callable[..., None]) -> Callable[..., None]:
        def hook(*args: object) -> None:
            with self._recorder._guard("the model"):
                action(*args)

        return hook

    def numbered(self) -> None:
        """The caller has given a step its number, or figures."""
        if not self._models:
            return
        self._is_number_ahead = not self._has_backward
        self._is_batch_over |= self._has_backward
        self._has_begun = self._has_begun and not self._has_backward
        self._has_backward = False
        self._forward.expect()
        self._measure_after_fault()

    def _begin(self, is_number_ahead: bool = False) -> None:
        native, self._has_begun = self._recorder._native, True
        if not self._stepped:
            native.next_batch(is_number_ahead)
        self._reduction = Reduction(*due) if (due := native.batch_reduction()) else None

    def _forward_began(self) -> None:
        if self._is_batch_over:
            self._forget_activations()
        self._begin()
        is_due = self._reduction is not None
        self._probe.begin(not is_due and bool(self._probed) and not self._forward.has_compiled)
        self._forward.measure(self._layers() if is_due else self._probed if self._probe.is_on else {})

    def _layer_ran(self, name: str, output: torch.Tensor) -> None:
        if self._reduction is None:
            if not (self._probe.is_on and self._probe.finds_nan(output, is_hooked=True)):
                return
            self._reduction = Reduction()
            self._incomplete.add("activations")
        # Checkpointing runs a layer again within the backward pass.
        if not is_in_backward():
            self._outside_backward.add(name)
        elif name in self._outside_backward:
            return
        if not is_sharded(output) and len(self._activations) < _MOST_OUTPUTS:
            self._activations += reduce([(name, output)], self._reduction, self._recorder._skip).items()

    def _forget_activations(self) -> None:
        self._activations, self._outside_backward, self._is_batch_over = [], set(), False

    def _gradient_came(self, param: torch.Tensor) -> None:
        self._reached.add(id(param))
        if (backward := torch._C._current_graph_task_id()) not in (self._backward, -1):
            self._backward = backward
            # The ranks' reduction ends in a callback that is queued later, so this goes behind all the others.
            queue = torch.autograd.Variable._execution_engine.queue_callback
            queue(lambda: queue(self._when_backward_ends))

    def _backward_ended(self) -> None:
        reached, self._reached = self._reached, set()
        if self._step is not None and self._step.has_gradients:
            return
        if not self._has_begun:
            self._begin(self._is_number_ahead)
        elif self._reduction is None and (due := self._recorder._native.batch_reduction()):
            self._reduction = Reduction(*due)
        if self._reduction is None and any(
            self._probe.is_on and self._probe.finds_nan(it.grad) for it in self._sentinels
        ):
            self._reduction = Reduction()
        self._has_backward, self._has_gradients, self._is_number_ahead = True, True, False
        if self._step is not None:
            # A closure may run many times, but only the first is at the values that the step starts from.
            self._step.has_gradients = True
            self._forward.measure({})
        # What this pass has not reached may have been clipped since. Other ranks may have added to it, though.
        earlier = {} if torch.distributed.is_available() and torch.distributed.is_initialized() else self._gradients
        self._gradients = {}
        for model in self._models:
            model.ranks.agree(self._reduction is not None)
        for model, params in self._measured():
            kept = {name: earlier[name] for name, param in params if name in earlier and id(param) not in reached}
            self._gradients |= kept | self._reduce(
                model, "gradients", _gradients(it for it in params if it[0] not in kept)
            )

    def _before(self, optimizer: Optimizer, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        frames = list(_frames())
        # The `step` of a subclass calls that of its base, which has the hooks too.
        if (step := self._step) is not None and len(frames) > step.depth:
            step.nested += 1
            return
        self._step = step = _OptimiserStep(len(frames))
        if id(optimizer) in self._stepped:
            self.hand_over()
            self._has_begun = False
        has_closure = any(map(callable, (*args, *kwargs.values())))
        if not self._has_begun:
            measured = self._reduction
            self._begin(is_number_ahead=not has_closure)
            # It is too late to change that, since the gradients may have been clipped.
            self._reduction = measured if self._has_gradients and not has_closure else self._reduction
        step.has_gradients = not has_closure
        for model in self._models:
            model.ranks.agree(self._reduction is not None)
        if not self._measured():
            return
        rates = {id(param): group.get("lr") for group in optimizer.param_groups for param in group["params"]}
        scaler = _scaler(frames, optimizer)
        self._has_scaler |= scaler is not None
        step.part.overflowed = getattr(optimizer, "found_inf", None)
        for model, params in self._measured():
            own = [(name, param) for name, param in params if id(param) in rates and param.requires_grad]
            if scaler is not None and own:
                step.part.scale = scaler.scale(torch.ones((), device=own[0][1].device))
            step.part.rates += [(name, _copied(rates[id(it)])) for name, it in own if rates[id(it)] is not None]
            if not has_closure and not self._has_gradients and scaler is None:
                # These were assigned, and came from no backward pass.
                assigned = _gradients((name, param) for name, param in own if name not in self._gradients)
                self._gradients |= self._reduce(model, "gradients", assigned)
            chosen = model.choose_for_updates(own)
            if len(chosen) < len(own):
                self._incomplete.add("updates")
            step.values[model] = [(name, param, param.detach().clone()) for name, param in chosen]

    def _after(self, optimizer: Optimizer, *_: object) -> None:
        if (step := self._step) is not None and step.nested:
            step.nested -= 1
            return
        self._step = None
        if step is not None and self._measured():
            self._measure_step(optimizer, step)
        self._stepped.add(id(optimizer))
        (self._unmeasured.add if self._reduction is None else self._unmeasured.discard)(id(optimizer))
        self._probe.is_on = False
        self._has_begun = self._has_backward = False
        for model in self._models:
            model.ranks.batch_ended()
        self._forget_activations()
        self._forward.batch_ended()
        if self._reduction is not None:
            self._install()
        self._forward.expect()
        if self._stepped >= self._optimizers().keys():
            self.hand_over()
            self._gradients, self._has_gradients = {}, False

    def _measure_step(self, optimizer: Optimizer, step: _OptimiserStep) -> None:
        owners = {
            id(param): key
            for key, it in self._optimizers().items()
            for group in it.param_groups
            for param in group["params"]
        }
        # A parameter without an optimiser goes with the first one that steps.
        default = None if self._stepped else id(optimizer)
        for model, params in self._measured():
            own = [(name, param) for name, param in params if owners.get(id(param), default) == id(optimizer)]
            values = self._reduce(model, "parameters", own)
            updates = self._reduce(model, "updates", _updates(step.values.pop(model, [])))
            has_gradient = {name for name, param in own if param.grad is not None}
            if model.ranks.records:
                for name, _ in own:
                    found = values, self._gradients if name in has_gradient else {}, updates
                    for role, results in zip(("parameters", "gradients", "updates"), found, strict=True):
                        step.part.add(role, [(name, results[name])] if name in results else [])
        if recording := [model for model in self._models if model.ranks.records and self._reduction is not None]:
            step.part.add("activations", self._activations)
            self._parts.append(step.part)
            watched = [model for model in recording if model.has_activations]
            is_partial = self._forward.has_missed_layers or any(
                is_compiled(it) for model in watched for it in model.module.modules()
            )
            if watched and (
                is_partial or not (self._activations or self._stepped or watched[0].include or self._probe.has_found)
            ):
                self._recorder._warn_once(
                    "statwire leaves out the activations within compiled code, since measuring them would change it"
                )

    def hand_over(self) -> None:
        """Gives the recorder the batch, if an optimiser has stepped."""
        if not self._stepped:
            return
        parts, incomplete = self._parts, self._incomplete
        if len(self._stepped) < len(self._optimizers()) or any(model.include for model in self._models):
            incomplete |= {"parameters", "gradients", "updates"}
        self._parts, self._incomplete, self._stepped = [], set(), set()
        owes_more = bool(parts and self._unmeasured) and self._catching_up < _MOST_CATCHING_UP
        if parts and not owes_more:
            self._unmeasured.clear()
        self._catching_up = self._catching_up + 1 if owes_more else 0
        self._recorder._native.add_batch(*settle(parts), list(incomplete), owes_more)
        self._measure_after_fault()

    def _measure_after_fault(self) -> None:
        """A figure that is not finite makes a step due when only its values and its spoilt gradients are left."""
        if not (due := self._recorder._native.late_reduction()):
            return
        part, skip = Part(), self._recorder._skip
        for model, params in self._parameters():
            whole = [
                it for it in params if model.ranks.records and not is_sharded(it[1]) and not is_hidden_shard(it[1])
            ]
            part.add("parameters", reduce(whole, Reduction(*due), skip).items())
            part.add("gradients", reduce([] if self._has_scaler else _gradients(whole), Reduction(*due), skip).items())
        tensors = [it for it in settle([part])[0] if it[0] == "parameters" or it[2].has_non_finite()]
        self._recorder._native.add_batch(tensors, [], ["gradients"], False)

    def _optimizers(self) -> dict[int, Optimizer]:
        return {id(it): it for model in self._models for it in model.optimizers}

    def _parameters(self) -> Iterator[tuple[Model, Named]]:
        """Each parameter once, with the first model that has it."""
        seen: set[int] = set()
        for model in self._models:
            params = [(name, param) for name, param in model.parameters() if id(param) not in seen]
            seen |= {id(param) for _, param in params}
            yield model, params

    def _measured(self) -> list[tuple[Model, Named]]:
        """The models that this rank measures in this batch, or helps to gather."""
        wanted = [it for it in self._models if it.ranks.gathers or (it.ranks.records and self._reduction is not None)]
        return [(model, params) for model, params in self._parameters() if model in wanted] if wanted else []

    def _reduce(self, model: Model, role: str, tensors: Iterable[tuple[str, torch.Tensor]]) -> dict[str, Measured]:
        results: dict[str, Measured] = {}
        reduction = self._reduction if model.ranks.records else None

        def whole() -> Iterator[tuple[str, torch.Tensor]]:
            for name, tensor in tensors:
                if is_sharded(tensor) and model.ranks.gathers:
                    gathered = tensor.detach().full_tensor()  # type: ignore[attr-defined]
                    if reduction is not None:
                        results.update(reduce([(name, gathered)], reduction, self._recorder._skip))
                elif is_sharded(tensor) or is_hidden_shard(tensor):
                    self._incomplete |= {"parameters", "gradients", "updates"}
                    if not model.ranks.can_gather or not is_sharded(tensor):
                        self._recorder._warn_once(
                            "statwire leaves out sharded tensors, unless they are DTensors that every rank watches"
                        )
                elif reduction is not None:
                    yield name, tensor

        with torch.no_grad():
            return reduce(whole(), reduction or Reduction(), self._recorder._skip) | results


class _OptimiserStep:
    def __init__(self, depth: int) -> None:
        self.depth, self.nested, self.has_gradients = depth, 0, False
        self.part = Part()
        self.values: dict[Model, list[tuple[str, torch.Tensor, torch.Tensor]]] = {}


def _is_wrapper(optimizer: object) -> bool:
    return type(optimizer).__name__.startswith("Lightning") and hasattr(optimizer, "optimizer")


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def _scaler(frames: list[FrameType], optimizer: Optimizer) -> torch.amp.GradScaler | None:
    """The gradient scaler that is calling the optimiser, or that has unscaled for it. Nothing else links the two."""
    at_hand = (it for frame in frames for it in frame.f_locals.values() if issubclass(type(it), torch.amp.GradScaler))
    callers = [frame.f_locals.get("self") for frame in frames if frame.f_code.co_name == "step"]
    scalers = (it for it in at_hand if it.is_enabled())
    return next(
        (s for s in scalers if any(s is it for it in callers) or id(optimizer) in s._per_optimizer_states), None
    )


def _gradients(params: Iterable[tuple[str, torch.Tensor]]) -> Iterator[tuple[str, torch.Tensor]]:
    for name, param in params:
        if param.grad is not None:
            yield name, param if is_hidden_shard(param) else param.grad


def _updates(values: list[tuple[str, torch.Tensor, torch.Tensor]]) -> Iterator[tuple[str, torch.Tensor]]:
    for name, param, old in values:
        if is_hidden_shard(param):
            yield name, param
        elif old.element_size() >= 4:
            yield name, torch.sub(param.detach(), old, out=old)
        else:
            # The difference of two narrow floats may not fit their type.
            yield name, old.float().neg_().add_(param.detach())


def _copied(rate: Any) -> Any:
    return rate.detach().clone() if isinstance(rate, torch.Tensor) else rate
