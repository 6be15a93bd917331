"""Training loops that are made of choices, and that compute the true figures themselves."""

import contextlib
from collections import defaultdict

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.utils.checkpoint import checkpoint

import statwire

STEPS, PERIOD, SCALE = 5, 2, 1024.0


def whole(tensor):
    tensor = tensor.detach()
    return (tensor.full_tensor() if hasattr(tensor, "full_tensor") else tensor.to_dense()).clone()


def norm(tensor):
    return whole(tensor).abs().double().norm().item()


class Net(nn.Module):
    def __init__(self, choice):
        super().__init__()
        self.checkpointing, kind = choice["checkpointing"], choice["parameters"]
        self.embedding = nn.Embedding(6, 4, sparse=kind == "sparse")
        self.squash, self.first, self.second, self.head = nn.Tanh(), nn.Linear(4, 4), nn.Linear(4, 4), nn.Linear(4, 2)
        self.second.weight = self.first.weight if kind == "tied" else self.second.weight
        self.first.bias.requires_grad_(kind != "frozen")
        self.turn = nn.Parameter(torch.randn(2, dtype=torch.complex64)) if kind == "complex" else None

    def block(self, hidden, x):
        return self.second(self.first(hidden + self.squash(x)).tanh())

    def forward(self, x):
        hidden = self.embedding(x.abs().argmax(-1))
        if self.checkpointing:
            hidden = checkpoint(self.block, hidden, x, use_reentrant=self.checkpointing == "reentrant")
        else:
            hidden = self.block(hidden, x)
        output = self.head(hidden) if self.turn is None else (self.head(hidden) * self.turn).real
        return (output - 1).square().mean()


class TwoLooks(torch.optim.SGD):
    """It calls its closure again after the step, as a line search does."""

    def step(self, closure):
        with torch.enable_grad():
            loss = closure()
            super().step()
            closure()
        return loss


class Loop:
    def __init__(self, choice):
        torch.manual_seed(0)
        torch._dynamo.reset()
        self.choice, self.net = choice, Net(choice)
        self.rank = dist.get_rank() if dist.is_initialized() else 0
        self.run = self.net
        if choice["ranks"] == "fsdp":
            fully_shard(self.net, mesh=init_device_mesh("cpu", (2,)))
        elif choice["ranks"] == "ddp":
            self.run = nn.parallel.DistributedDataParallel(self.net, find_unused_parameters=self.is_toggled)
        if choice["compile"]:
            self.run = torch.compile(self.run, backend="aot_eager")
        named = dict(self.net.named_parameters())
        halves = [{name: it for name, it in named.items() if ("head" in name) == side} for side in (False, True)]
        self.groups = [named] if choice["optimisers"] == "one" else halves
        self.trained = {name for name, it in named.items() if it.requires_grad}
        kind, options = TwoLooks if choice["closure"] else torch.optim.SGD, {"fused": choice["scaler"] == "fused"}
        self.optimizers = [kind(it.values(), lr=0.01, **options) for it in self.groups]
        self.scaler = torch.amp.GradScaler("cpu", SCALE, enabled=bool(choice["scaler"]))
        self.options = {"scaler": self.scaler} if choice["scaler"] == "by hand" else {}
        self.random = torch.Generator().manual_seed(self.rank)
        # By step, the norm of each role and name. Those of activations are squared.
        self.truth = defaultdict(lambda: defaultdict(float))
        self.backward, self.log = torch.Tensor.backward, lambda loss, step: None

    @property
    def is_toggled(self):
        return self.choice["optimisers"] == "toggled"

    def loss(self, step, counts=True):
        x = torch.randn(3, 4, generator=self.random)
        self.truth[step]["activations", "squash"] += counts * norm(x.tanh()) ** 2
        return self.run(x)

    def note_gradients(self, step, group):
        for name, it in group.items():
            if it.grad is not None:
                self.truth[step]["gradients", name] = norm(it.grad) / self.scaler.get_scale()

    def note_step(self, step, before):
        for name, it in self.net.named_parameters():
            self.truth[step]["parameters", name] = norm(it)
            if name in self.trained:
                self.truth[step]["updates", name] = norm(whole(it) - before[name])

    def values(self):
        return {name: whole(it) for name, it in self.net.named_parameters()}

    def passes(self, step, indexes, counts=True):
        """All the micro-batches for these optimisers."""
        self.net.zero_grad()
        for micro in range(self.choice["accumulation"]):
            loss = self.loss(step, counts)
            if self.choice["scaler"] == "penalty":
                params = [it for it in self.net.parameters() if it.requires_grad]
                slopes = torch.autograd.grad(self.scaler.scale(loss), params, create_graph=True)
                loss = loss + sum((it / SCALE).abs().square().sum() for it in slopes)
            self.backward(self.scaler.scale(loss))
            is_last = micro + 1 == self.choice["accumulation"]
            if counts and (self.choice["log"] == "each pass" or (self.choice["log"] == "before" and is_last)):
                self.log(1.0, step)
        for index in indexes if counts else ():
            self.note_gradients(step, self.groups[index])
        return loss

    def clip(self, index):
        params = [it for it in self.groups[index].values() if it.grad is not None and not it.grad.is_sparse]
        if self.choice["clipping"] == "norm":
            nn.utils.clip_grad_norm_(params, 0.01)
        elif self.choice["clipping"] == "value":
            nn.utils.clip_grad_value_([it for it in params if not it.is_complex()], 0.01, foreach=False)

    def step(self, index):
        optimizer, way = self.optimizers[index], self.choice["scaler"]
        if way == "by hand":
            for it in self.groups[index].values():
                it.grad = None if it.grad is None else it.grad / SCALE
        elif way in ("unscale", "only unscale") or self.choice["clipping"]:
            self.scaler.unscale_(optimizer)
        self.clip(index)
        optimizer.step() if way in ("by hand", "only unscale") else self.scaler.step(optimizer)

    @contextlib.contextmanager
    def toggled(self, index):
        # Reentrant checkpointing needs an input with a gradient.
        others = [it for name, it in self.groups[index - 1].items() if name in self.trained and "embedding" not in name]
        for it in others * self.is_toggled:
            it.requires_grad_(False)
        yield
        for it in others:
            it.requires_grad_(True)

    def batch(self, step):
        before, indexes = self.values(), range(len(self.optimizers))
        if self.choice["closure"]:
            for index in indexes:
                calls = iter([True, False])

                def closure(index=index, calls=calls):
                    loss = self.passes(step, [index], next(calls))
                    self.clip(index)
                    return loss

                with self.toggled(index):
                    self.optimizers[index].step(closure)
                self.log_at("after each step", step)
        else:
            for together in [[it] for it in indexes] if self.is_toggled else [indexes]:
                with self.toggled(together[0]):
                    self.passes(step, together)
                    for index in together:
                        self.step(index)
                        self.log_at("after each step", step)
            self.scaler.update(SCALE)
        self.note_step(step, before)
        self.log_at("after", step)

    def log_at(self, moment, step):
        if self.choice["log"] == moment:
            self.log(1.0, step)


def plain(loop, log, options):
    with statwire.Recorder(log, **options) if log else contextlib.nullcontext() as recorder:
        if recorder:
            statwire.torch.watch(loop.net, loop.optimizers, recorder, **loop.options)
            loop.log = lambda loss, step: recorder.log({"loss": loss}, step=step)
        for step in range(STEPS):
            loop.batch(step)


def with_accelerate(loop, log, options):
    from accelerate import Accelerator

    accelerator = Accelerator(cpu=True)
    loop.optimizers = [accelerator.prepare_optimizer(it, device_placement=False) for it in loop.optimizers]
    loop.backward = accelerator.backward
    plain(loop, log, options)


def with_lightning(loop, log, options):
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.net, self.automatic_optimization = loop.net, False

        def configure_optimizers(self):
            return loop.optimizers

        def on_train_start(self):
            loop.optimizers, loop.backward = (
                [self.optimizers()] if len(loop.groups) == 1 else self.optimizers(),
                self.manual_backward,
            )
            loop.log = lambda loss, step: self.logger and self.logger.log_metrics({"loss": loss}, step)

        def training_step(self, _, index):
            loop.batch(index)

    logger = bool(log) and statwire.lightning.StatwireLogger(log, **options)
    if logger:
        logger.watch(loop.net, **loop.options)
    lightning.Trainer(
        logger=logger, max_epochs=1, accelerator="cpu", enable_checkpointing=False, enable_progress_bar=False,
        enable_model_summary=False,
    ).fit(Module(), torch.utils.data.DataLoader(range(STEPS)))  # fmt: skip


def with_transformers(loop, log, options):
    import transformers

    class Trainer(transformers.Trainer):
        def compute_loss(self, *_, **__):
            return loop.loss(self.state.global_step + 1)

        def training_step(self, *args, **kwargs):
            loss = super().training_step(*args, **kwargs)
            loop.note_gradients(self.state.global_step + 1, loop.groups[0])
            return loss

    class Notes(transformers.TrainerCallback):
        def on_step_begin(self, *_, **__):
            self.before = loop.values()

        def on_optimizer_step(self, args, state, *_, **__):
            loop.note_step(state.global_step + 1, self.before)

    arguments = transformers.TrainingArguments(
        max_steps=STEPS, gradient_accumulation_steps=loop.choice["accumulation"], use_cpu=True, save_strategy="no",
        max_grad_norm=0.01 * bool(loop.choice["clipping"]), logging_steps=1 if loop.choice["log"] == "after" else 99,
        report_to=[], disable_tqdm=True, output_dir=".", lr_scheduler_type="constant",
    )  # fmt: skip
    callbacks = [Notes(), *([statwire.transformers.StatwireCallback(log, **options)] if log else [])]
    data = [{"x": torch.zeros(1)}] * 240
    Trainer(loop.net, arguments, train_dataset=data, callbacks=callbacks, optimizers=(loop.optimizers[0], None)).train()


TRAINERS = {"plain": plain, "accelerate": with_accelerate, "lightning": with_lightning, "hf": with_transformers}
