"""When to measure what: gradients as a backward pass ends, and values and updates around the optimiser's step."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from time import perf_counter
from typing import Any

import torch
from torch.optim import Optimizer

from .._arrays import Reduction
from .._recorder import Recorder
from .batch import Batch, Group, Phase
from .facts import Fact, Facts, has_lost_gradients, holds_gradient
from .forward import identity
from .hooks import Hooks, Stepping
from .measure import Measured, Part, gradients_of, reduce, reduce_whole, settle, updates_of
from .model import Model, Models, Named, Request
from .pace import Pace
from .probe import Probe
from .ranks import agreed_period, is_sharded, is_whole

_ROLES = ("parameters", "gradients", "updates")
_WITHIN_PASS = (Phase.FORWARD, Phase.BACKWARD)
# A model may go on running forward without ever being stepped.
_MOST_OUTPUTS = 1 << 18
# So many batches after a due one are measured for an optimiser that steps less often than the others.
_MOST_CATCHING_UP = 32
# Beyond any usual accumulation of gradients.
_MOST_PASSES = 2000


class Watcher:
    """All the watches of one recorder."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._warn = recorder, recorder._warn_once
        self._models, self._batch, self._probe, self._pace = Models(), Batch(), Probe(), Pace(perf_counter())
        self._groups: dict[Optimizer, Group] = {}
        self._layers: dict[int, str] = {}
        self._facts, self._has_f16 = Facts(lambda name, value: recorder._native.record_fact(name, value)), False
        self._catching_up = 0
        # Until a batch has shown otherwise, each optimiser is expected to step in each.
        self._all_step = True
        self._hooks = Hooks(self, self._guarded, self._warn)

    def add(self, request: Request) -> None:
        self._models.add(request, self._recorder.session_id)
        self._all_step = True
        self._refresh()

    def remove(self, request: Request | None = None) -> None:
        """By default it removes all."""
        self.hand_over()
        self._guarded(self._facts.end)()
        self._guarded(self._models.remove)(request)
        self._refresh()

    def forked(self) -> None:
        """What was measured is the parent's to record."""
        self._batch = Batch()
        self._groups = {optimizer: Group(it.params, it.scaler) for optimizer, it in self._groups.items()}

    def _refresh(self) -> set[Optimizer]:
        """Parameters can be made or replaced at any time. Gives the optimisers that have new ones."""
        owned = self._models.by_optimizer()
        self._groups = {optimizer: self._groups.get(optimizer, Group()) for optimizer in owned}
        for optimizer, group in self._groups.items():
            group.params, group.scaler = owned[optimizer], self._models.scaler_of(optimizer)
        self._layers = self._models.layers()
        self._probe.aim(model.trained() for model in self._models if model.has_activations and not model.is_compiled())
        self._hooks.forward.modules = {identity(it) for model in self._models for it in model.module.modules()}
        return self._hooks.attach(
            (optimizer, [it for params in group.params.values() for _, it in params])
            for optimizer, group in self._groups.items()
        )

    def _guarded(self, action: Callable[..., Any]) -> Callable[..., Any]:
        def hook(*args: object) -> Any:
            batch, start, result = self._batch, perf_counter(), None
            # The recorder's own guard would cost a small model several percent.
            try:
                result = action(*args)
            except Exception as error:
                self._recorder._skip("the model", error)
            if batch.reduction is not None:
                self._pace.cost += perf_counter() - start
            return result

        return hook

    def numbering(self, number: int | None) -> None:
        """The caller is about to give a step its number, or figures. Between two optimisers, that ends no batch."""
        if number is None or self._batch.number not in (None, number) or not self._all_step:
            self.hand_over()
        if (batch := self._batch).stepped or batch.phase in _WITHIN_PASS:
            batch.number = number

    def numbered(self) -> None:
        if self._groups:
            after = {Phase.BACKWARD: Phase.LOGGED, Phase.BETWEEN: Phase.NUMBERED}
            self._batch.phase = after.get(self._batch.phase, self._batch.phase)
            self._hooks.forward.expect()
            self._measure_after_fault()

    def _begin_pass(self, is_number_ahead: bool) -> None:
        native, batch = self._recorder._native, self._batch
        if not batch.stepped:
            native.next_batch(is_number_ahead)
        if self._pace.cost and batch.reduction is None and self._recorder._has_default_periods:
            period = self._pace.review(native.last_iteration(), perf_counter())
            native.set_watch_period(agreed_period(self._recorder.session_id, period))
        batch.phase = Phase.FORWARD

    def _ask_if_due(self) -> None:
        if any(model.ranks.records for model in self._models) and (due := self._recorder._native.batch_reduction()):
            self._batch.reduction = Reduction(*due)

    def forward(self) -> None:
        self._begin_pass(is_number_ahead=False)
        self._ask_if_due()
        is_due, forward = self._batch.reduction is not None, self._hooks.forward
        self._probe.begin(not is_due and not forward.has_compiled and any(it.ranks.records for it in self._models))
        self._layers = self._models.layers() if is_due else self._layers
        forward.measure(self._layers if is_due or self._probe.is_on else {})

    def output(self, name: str, tensor: torch.Tensor, is_in_backward: bool) -> None:
        batch = self._batch
        # Checkpointing runs a layer again within the backward pass.
        if is_sharded(tensor) or (is_in_backward and name in batch.layers):
            return
        self._has_f16 |= tensor.dtype == torch.float16
        batch.layers |= set() if is_in_backward else {name}
        if batch.reduction is None:
            if self._probe.is_on and self._probe.finds_in_output(name, tensor):
                batch.reduction, batch.activations = Reduction(), self._probe.outputs
        elif len(batch.activations) < _MOST_OUTPUTS:
            batch.activations += reduce([(name, tensor)], batch.reduction, self._skip("activations")).items()

    def accumulating(self, optimizer: Optimizer, param: torch.Tensor) -> None:
        if (group := self._groups[optimizer]).has_backward:
            self._facts.passing_again(optimizer, param)
        if not group.was_cleared:
            holds, before = holds_gradient(param), group.leftover
            group.was_cleared = holds is None
            group.leftover = holds if holds is None or before is None else holds * before

    def backward_ended(self, reached: set[Optimizer]) -> None:
        if reached <= self._batch.stepped:
            self.hand_over()
        if (batch := self._batch).phase not in _WITHIN_PASS:
            self._begin_pass(is_number_ahead=batch.phase is Phase.NUMBERED)
        self._ask_if_due()
        if batch.reduction is None and self._probe.is_on and self._probe.finds_in_gradients():
            batch.reduction, batch.activations = Reduction(), self._probe.outputs
        batch.phase, batch.passes = Phase.BACKWARD, batch.passes + 1
        if batch.passes == _MOST_PASSES:
            self._warn(f"statwire has seen {_MOST_PASSES} backward passes and no step of an optimiser that it watches")
        if self._agree():
            self._refresh()
        # What this pass has not reached may have been clipped since.
        for optimizer, group in self._groups.items():
            if optimizer in reached:
                group.has_backward, group.gradients = True, self._gradients(group)
                self._facts.backward_ended(optimizer)

    def before_step(self, stepping: Stepping) -> None:
        if (optimizer := stepping.optimizer) in self._batch.stepped:
            self.hand_over()
        (group := self._groups[optimizer]).part = None
        if (phase := self._batch.phase) not in _WITHIN_PASS:
            self._begin_pass(is_number_ahead=phase is Phase.LOGGED or not stepping.has_closure)
        # After the backward pass it is too late to become due, since the gradients may have been clipped.
        if stepping.has_closure or group.gradients or not group.has_backward:
            self._ask_if_due()
        if not self._agree(is_before_backward=stepping.has_closure):
            return
        # The end of a backward pass has refreshed them already.
        has_new_params = not group.gradients and optimizer in self._refresh()
        scaler = group.scaler or stepping.scaler
        if group.gradients and not stepping.has_closure:
            self._facts.note(Fact.CLEARED_EARLY, has_lost_gradients(group), optimizer)
        if stepping.has_unseen_backward:
            self._warn("statwire leaves out the gradients of a backward pass that does not tell its end, as under "
                       "compiled autograd")  # fmt: skip
            group.gradients = {}
        elif not (group.has_backward or stepping.has_closure or has_new_params or scaler):
            # These were assigned, and came from no backward pass.
            group.gradients = self._gradients(group)
        group.part = part = Part(overflowed=getattr(optimizer, "found_inf", None))
        rates = {id(param): it.get("lr") for it in optimizer.param_groups for param in it["params"]}
        for model, params in self._measured(group):
            # An optimiser moves a frozen parameter too, if that still has a gradient.
            moving = [(name, param) for name, param in params if param.requires_grad or param.grad is not None]
            own = [(name, param) for name, param in moving if id(param) in rates]
            if scaler is not None and params:
                part.scale = scaler.scale(torch.ones((), device=params[0][1].device))
            part.add_rates((name, rates[id(param)]) for name, param in own if model.ranks.records)
            if len(chosen := model.choose_for_updates(own)) < len(moving):
                self._batch.incomplete.add("updates")
            group.copies[model] = [(name, param, param.detach().clone()) for name, param in chosen]

    def after_step(self, optimizer: Optimizer, is_skipped: bool) -> None:
        self._facts.stepped(optimizer, is_skipped)
        if optimizer in self._batch.stepped:
            self.hand_over()
        batch, group = self._batch, self._groups[optimizer]
        try:
            if group.part is not None:
                self._measure_step(group, group.part)
        finally:
            self._groups[optimizer] = Group(group.params, group.scaler, was_cleared=False, is_owed=group.part is None)
            batch.stepped.add(optimizer)
            batch.phase, batch.activations, self._probe.is_on = Phase.BETWEEN, [], False
            self._hooks.forward.batch_ended()
        if batch.stepped >= self._groups.keys():
            self._end_batch()

    def _measure_step(self, group: Group, part: Part) -> None:
        batch, part.leftover = self._batch, group.leftover
        for model, params in self._measured(group):
            values = self._reduce(model, "parameters", params)
            updates = self._reduce(model, "updates", updates_of(group.copies.pop(model, [])))
            names = {name for name, _ in gradients_of(params)}
            gradients = {name: it for name, it in group.gradients.items() if name in names}
            batch.incomplete |= {"gradients"} if len(gradients) < len(names) else set()
            batch.names.update(name for name, _ in group.params[model])
            for name, _ in params:
                for role, found in zip(_ROLES, (values, gradients, updates), strict=True):
                    part.add(role, name, found.get(name))
        if batch.reduction is not None and (models := [it for it in self._models if it.ranks.records]):
            for name, output in batch.activations:
                part.add("activations", name, output)
            batch.parts.append(part)
            watched = [it for it in models if it.has_activations]
            forward = self._hooks.forward
            is_partial = forward.has_missed_layers or (forward.has_compiled and len(batch.layers) < len(self._layers))
            if watched and (is_partial or any(it.is_compiled() for it in watched)):
                self._warn("statwire leaves out the activations within compiled code, since measuring would change it")
                batch.incomplete.add("activations")

    def hand_over(self) -> None:
        """Gives the recorder the batch, if an optimiser has stepped."""
        if self._batch.stepped:
            self._guarded(self._end_batch)()

    def _end_batch(self) -> None:
        # What has run since the last step belongs to the next batch.
        batch = self._batch
        self._batch = Batch(activations=batch.activations, layers=batch.layers if batch.activations else set())
        self._all_step &= batch.stepped >= self._groups.keys()
        lacking = self._lacking(batch) if batch.parts else []
        if lacking or any(model.include for model in self._models):
            batch.incomplete.update(_ROLES)
        owes_more = any(it.is_owed for it in lacking)
        self._catching_up = self._catching_up + 1 if owes_more else 0
        for group in self._groups.values() if self._catching_up > _MOST_CATCHING_UP else ():
            group.is_owed = owes_more = False
        tensors, rates, has_overflow, has_leftover = settle(batch.parts)
        if batch.parts:
            self._facts.note(Fact.SKIPPED, has_overflow)
            self._facts.note(Fact.NOT_CLEARED, has_leftover)
            self._facts.note(Fact.F16, self._has_f16 and any(it.has_non_finite() for *_, it in tensors))
        self._recorder._native.add_batch(tensors, rates, [*batch.incomplete, *_ROLES * has_overflow], owes_more)
        self._measure_after_fault()
        self._recorder._pass_on_warnings()

    def _lacking(self, batch: Batch) -> list[Group]:
        """Those with a parameter that the batch has not measured. One that another has taken over from has none."""
        groups = self._groups.values()
        return [it for it in groups if any(name not in batch.names for own in it.params.values() for name, _ in own)]

    def _measure_after_fault(self) -> None:
        """A figure that is not finite makes a step due when its gradients may have been clipped or cleared."""
        if not (due := self._recorder._native.late_reduction()):
            return
        owned = {name: it for model in self._models if model.ranks.records for name, it in model.parameters()}
        params, part = [(name, it) for name, it in owned.items() if is_whole(it)], Part()
        is_scaled = self._hooks.has_scaler or any(it.scaler for it in self._groups.values())
        for role, tensors in (("parameters", params), ("gradients", [] if is_scaled else gradients_of(params))):
            part.tensors += [(role, *it) for it in reduce(tensors, Reduction(*due), self._recorder._skip).items()]
        part.tensors += [("activations", *it) for it in self._probe.outputs]
        kept = [it for it in settle([part]).tensors if it[0] != "gradients" or it[2].has_non_finite()]
        is_partial = (
            len(part.tensors) < len(owned) or len(params) < len(owned) or any(it.include for it in self._models)
        )
        self._recorder._native.add_batch(kept, [], ["gradients", *["parameters"] * is_partial], False)

    def _agree(self, is_before_backward: bool = False) -> bool:
        """Whether this rank measures now, or helps to gather."""
        is_due = self._batch.reduction is not None
        return any([model.ranks.agree(is_due, is_before_backward) for model in self._models])

    def _measured(self, group: Group) -> list[tuple[Model, Named]]:
        is_due = self._batch.reduction is not None
        wanted = [it for it in group.params if it.ranks.gathers or it.ranks.prepares or (it.ranks.records and is_due)]
        return [
            (it, [named for named in group.params[it] if not torch.nn.parameter.is_lazy(named[1])]) for it in wanted
        ]

    def _gradients(self, group: Group) -> dict[str, Measured]:
        found = (self._reduce(model, "gradients", gradients_of(params)) for model, params in self._measured(group))
        return {name: it for results in found for name, it in results.items()}

    def _reduce(self, model: Model, role: str, tensors: Iterable[tuple[str, torch.Tensor]]) -> dict[str, Measured]:
        reduction = self._batch.reduction if model.ranks.records else None
        return reduce_whole(tensors, reduction, model.ranks, self._skip(role))

    def _skip(self, role: str) -> Callable[[str, Exception | str], None]:
        def skip(name: str, why: Exception | str) -> None:
            self._batch.incomplete.add(role)
            self._warn(why) if isinstance(why, str) else self._recorder._skip(name, why)

        return skip
