"""Small models and a loop, for runs that are healthy or broken on purpose."""

from collections import OrderedDict

import torch
from torch import nn

import statwire


class Switch(nn.Module):
    """Passes its input on, until it is given a fault."""

    fault = None

    def forward(self, x):
        return self.fault(x) if self.fault else x * 1


def named(**layers):
    return nn.Sequential(OrderedDict(layers))


def mlp(act=nn.ReLU):
    return named(
        flat=nn.Flatten(), first=nn.Linear(64, 48), act1=act(), mid=nn.Linear(48, 48), act2=act(), switch=Switch(),
        head=nn.Linear(48, 4),
    )  # fmt: skip


def cnn(act=nn.ReLU, norm=nn.Identity):
    return named(
        first=nn.Conv2d(1, 8, 3, padding=1), norm1=norm(8), act1=act(), mid=nn.Conv2d(8, 8, 3), norm2=norm(8),
        act2=act(), switch=Switch(), flat=nn.Flatten(), head=nn.Linear(288, 4),
    )  # fmt: skip


def deep(layer, act, depth):
    """`layer` is "linear" or "conv"."""
    make = {"linear": lambda size: nn.Linear(size * 8, 64), "conv": lambda size: nn.Conv2d(size, 8, 3, padding=1)}[
        layer
    ]
    layers = {"flat": nn.Flatten(), "first": make(8)} if layer == "linear" else {"first": make(1)}
    for index in range(depth):
        layers |= {f"act{index}": act(), f"layer{index}": make(8)}
    return named(**layers, out=nn.Flatten(), head=nn.Linear(64 if layer == "linear" else 512, 4))


class Rows(nn.Module):
    """Reads a picture's rows as a sequence."""

    def __init__(self, body):
        super().__init__()
        self.first, self.body, self.head = nn.Linear(8, 32), body, nn.Linear(256, 4)

    def forward(self, x):
        x = self.body(self.first(x.flatten(0, 1)))
        return self.head((x[0] if isinstance(x, tuple) else x).flatten(1))


def transformer():
    layer = nn.TransformerEncoderLayer(32, 4, 64, batch_first=True)
    return Rows(nn.TransformerEncoder(layer, 3, enable_nested_tensor=False))


class Lora(nn.Module):
    def __init__(self, base):
        super().__init__()
        self.base = base
        self.down, self.up = nn.Linear(base.in_features, 4, bias=False), nn.Linear(4, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, x):
        return self.base(x) + self.up(self.down(x))


def lora():
    model = mlp().requires_grad_(False)
    model.first, model.head = Lora(model.first), Lora(model.head)
    return model


def adam(rate=3e-3):
    return lambda model: torch.optim.Adam(model.parameters(), rate)


def sgd(rate=0.05, momentum=0.0):
    return lambda model: torch.optim.SGD(model.parameters(), rate, momentum)


def train(
    log,
    build,
    optimise=None,
    *,
    steps=120,
    batch=32,
    seed=0,
    at=None,
    schedule=None,
    clip=None,
    watching=None,
    **options,
):
    """Classifies pictures of 8 by 8. `at` maps steps to what is done to the model and the optimiser before them."""
    torch.manual_seed(seed)
    model, centres = build(), torch.randn(4, 1, 8, 8) * 0.4
    optimizer = (optimise or adam())(model)
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, schedule) if schedule else None
    with statwire.Recorder(log, **options) as recorder:
        statwire.torch.watch(model, optimizer, recorder, **(watching or {}))
        for step in range(steps):
            if at and step in at:
                with torch.no_grad():
                    at[step](model, optimizer)
            labels = torch.randint(4, (batch,))
            loss = nn.functional.cross_entropy(model(centres[labels] + torch.randn(batch, 1, 8, 8)), labels)
            optimizer.zero_grad()
            loss.backward()
            if clip:
                nn.utils.clip_grad_norm_(model.parameters(), clip)
            optimizer.step()
            if scheduler:
                scheduler.step()
            recorder.log({"loss": loss}, step=step)


def switch(fault):
    return lambda model, _: setattr(model.switch, "fault", fault)


def rate(value):
    return lambda _, optimizer: optimizer.param_groups[0].update(lr=value)
