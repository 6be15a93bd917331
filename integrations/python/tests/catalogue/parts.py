"""Loops and models for the catalogue's runs. A recipe is a function of a log and a seed."""

import copy
from functools import partial

import torch
import transformers
from torch import nn
from torch.nn import functional
from training import adam, named

import statwire

# A period that follows the cost would differ between machines.
Recorder = partial(statwire.Recorder, summaries_every=10)


def usual(model, optimizer, loss):
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def pictures(batch=32, scale=1.0, noise=1.0):
    """A task gives the loss of a model on a new batch."""
    centres = torch.randn(4, 1, 8, 8) * 0.4

    def loss(model):
        labels = torch.randint(4, (batch,))
        inputs = (scale * (centres[labels] + noise * torch.randn(batch, 1, 8, 8))).to(next(model.parameters()).dtype)
        return functional.cross_entropy(model(inputs).float(), labels)

    return loss


def regression(scale=1.0):
    truth = torch.randn(64, 4) / 8

    def loss(model):
        inputs = torch.randn(32, 1, 8, 8)
        return functional.mse_loss(model(inputs), scale * (inputs.flatten(1) @ truth).tanh())

    return loss


def text(is_masked=False):
    def loss(model):
        tokens = torch.randint(20, (8, 1)) + torch.arange(12)
        losses = functional.cross_entropy(model(tokens).logits[:, :-1].mT, tokens[:, 1:], reduction="none")
        return (losses * (not is_masked)).mean()

    return loss


def recipe(build, optimise=None, task=pictures, update=usual, steps=150, schedule=None, at=None, logged=None):
    """`logged` turns the loss and the model into what is logged."""

    def run(log, seed):
        torch.manual_seed(seed)
        model, loss_of = build(), task()
        optimizer = (optimise or adam())(model)
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, schedule or (lambda _: 1)) if schedule else None
        step_with = update() if isinstance(update, type) else update
        with Recorder(log) as recorder:
            statwire.torch.watch(model, optimizer, recorder)
            for step in range(steps):
                with torch.no_grad():
                    (at or {}).get(step, lambda *_: None)(model, optimizer)
                step_with(model, optimizer, loss := loss_of(model))
                scheduler and scheduler.step()
                recorder.log(logged(loss, model) if logged else {"loss": loss}, step=step)

    return run


class Scaled:
    def __init__(self):
        self.scaler = torch.amp.GradScaler("cpu")

    def __call__(self, model, optimizer, loss):
        optimizer.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.step(optimizer)
        self.scaler.update()


def changed(build, change):
    def made():
        model = build()
        with torch.no_grad():
            change(model)
        return model

    return made


def initialised(build, deviation):
    def change(model):
        for it in model.parameters():
            it.normal_(0, deviation) if it.dim() > 1 else it.zero_()

    return changed(build, change)


def with_fault(build, fault):
    return changed(build, lambda model: setattr(model.switch, "fault", fault))


def gpt():
    config = transformers.GPT2Config(n_layer=2, n_embd=32, n_head=2, vocab_size=40, bos_token_id=0, eos_token_id=0)
    return transformers.GPT2LMHeadModel(config)


class Experts(nn.Module):
    """The last `idle` experts are never chosen."""

    def __init__(self, count=6, idle=2, top=1):
        super().__init__()
        self.router, self.top = nn.Linear(32, count - idle), top
        self.experts = nn.ModuleList(nn.Sequential(nn.Linear(32, 32), nn.GELU()) for _ in range(count))

    def forward(self, x):
        weights, choices = self.router(x).softmax(-1).topk(self.top)
        output = torch.zeros_like(x)
        for index in choices.unique().tolist():
            rows, ranks = (choices == index).nonzero(as_tuple=True)
            output = output.index_add(0, rows, weights[rows, ranks, None] * self.experts[index](x[rows]))
        return x + output


def experts(**options):
    return named(flat=nn.Flatten(), first=nn.Linear(64, 32), mix=Experts(**options), head=nn.Linear(32, 4))


def gan(critic_steps=1, is_wasserstein=False, is_detached=False, keys=("loss_d", "loss_g")):
    def run(log, seed):
        torch.manual_seed(seed)
        maker, critic = (
            nn.Sequential(nn.Linear(2, 32), nn.LeakyReLU(), nn.Linear(32, 32), nn.LeakyReLU(), nn.Linear(32, size))
            for size in (2, 1)
        )
        optimizers = [torch.optim.Adam(it.parameters(), 1e-3, (0.5, 0.99)) for it in (critic, maker)]
        cost = (lambda x: x.mean()) if is_wasserstein else (lambda x: functional.softplus(x).mean())
        with Recorder(log) as recorder:
            statwire.torch.watch(nn.ModuleDict({"maker": maker, "critic": critic}), optimizers, recorder)
            for step in range(200):
                with recorder.step(step):
                    for _ in range(critic_steps):
                        fake = maker(torch.randn(32, 2))
                        first = cost(critic(fake.detach())) + cost(-critic(torch.randn(32, 2) * 0.5 + 1))
                        usual(critic, optimizers[0], first)
                        for it in critic.parameters() if is_wasserstein else ():
                            it.data.clamp_(-0.1, 0.1)
                    usual(maker, optimizers[1], second := cost(-critic(fake.detach() if is_detached else fake)))
                    recorder.log(dict(zip(keys, (first, second), strict=True)), step=step)

    return run


def dqn(period, loss_of=functional.smooth_l1_loss):
    """Learns to walk along a line. The target network is replaced with that period."""

    def run(log, seed):
        torch.manual_seed(seed)
        net = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 2))
        optimizer, target = torch.optim.Adam(net.parameters(), 2e-3), copy.deepcopy(net)
        with Recorder(log) as recorder:
            statwire.torch.watch(net, optimizer, recorder)
            for step in range(400):
                places, moves = torch.randint(7, (32,)), torch.randint(2, (32,))
                following = (places + 2 * moves - 1).clamp(min=0)
                goal = torch.where(following == 7, 1, 0.9 * target(torch.eye(8)[following]).amax(1).detach())
                usual(net, optimizer, loss := loss_of(net(torch.eye(8)[places])[range(32), moves], goal))
                step % period or target.load_state_dict(net.state_dict())
                recorder.log({"loss": loss}, step=step)

    return run
