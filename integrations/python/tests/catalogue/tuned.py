"""The half of the catalogue that the rules were developed on.

A broken run has its recipe, the kind of the finding, words of its summary or advice, and perhaps its place.
"""

import math
from functools import partial

import torch
from torch import nn
from training import Rows, adam, cnn, deep, lora, mlp, rate, sgd, switch, transformer

from .parts import (
    Scaled,
    changed,
    dqn,
    experts,
    gan,
    gpt,
    initialised,
    pictures,
    recipe,
    regression,
    text,
    with_fault,
)


def without_step(model, optimizer, loss):
    optimizer.zero_grad()
    loss.backward()


def clearing_late(model, optimizer, loss, to_none=True):
    loss.backward()
    optimizer.zero_grad(to_none)
    optimizer.step()


def without_clearing(model, optimizer, loss):
    loss.backward()
    optimizer.step()


def clearing_by_data(model, optimizer, loss):
    loss.backward()
    optimizer.step()
    for it in model.parameters():
        it.grad.data.zero_()


class Accumulating:
    passes = 0

    def __call__(self, model, optimizer, loss):
        loss.backward()
        self.passes += 1
        if self.passes % 40 == 0:
            optimizer.step()
            optimizer.zero_grad()


def nearly_dead(model):
    model.mid.bias[1:] = -20


def accuracy(loss, _):
    return {"loss": loss, "score": math.exp(-4 * loss.item())}


def overflowing(x):
    return (x + 1) * 300 * 300


def without_backward(model, optimizer, loss):
    optimizer.step()


def hinge():
    inputs = torch.randn(8, 1, 8, 8)
    return lambda model: (1 - model(inputs)).relu().mean()


def without_gradients_before_the_head(model):
    model.forward = lambda x: model.head(torch.no_grad()(nn.Sequential(*list(model)[:-1]))(x))


BROKEN = {
    "no backward": (recipe(mlp, update=without_backward), "not_learning", "backward()"),
    "schedule that ends at once": (
        recipe(mlp, sgd(), schedule=lambda step: 0.1**step),
        "not_learning",
        "learning rate",
    ),
    "body without gradients": (recipe(changed(mlp, without_gradients_before_the_head)), "cut_off", "no_grad", "mid"),
    "NaN within a warm-up": (
        recipe(mlp, schedule=lambda it: (it + 1) / 100, at={20: switch(lambda x: (x - 9).log())}, steps=30),
        "non_finite",
        "logarithm",
        "switch",
    ),
    "no step": (recipe(mlp, update=without_step), "not_learning", "step()"),
    "cleared before the step": (recipe(cnn, update=clearing_late), "not_learning", "zero_grad"),
    "zeroed before the step": (recipe(mlp, update=partial(clearing_late, to_none=False)), "not_learning", "zero_grad"),
    "rate of zero": (recipe(transformer, adam(0.0), steps=50), "not_learning", "rate is 0"),
    "tiny rate": (recipe(mlp, sgd(1e-7)), "not_learning", "Raise the learning rate"),
    "masked labels": (recipe(gpt, task=partial(text, True), steps=50), "not_learning", "masked"),
    "skipped steps": (
        recipe(mlp, update=Scaled, at={40: switch(lambda x: x + (x * 0).sqrt())}),
        "not_learning",
        "scaler",
    ),
    "never cleared": (recipe(mlp, update=without_clearing), "uncleared_gradients", "zero_grad"),
    "never cleared, with SGD": (recipe(cnn, sgd(), update=without_clearing), "uncleared_gradients", "zero_grad"),
    "detach": (recipe(with_fault(mlp, torch.Tensor.detach)), "cut_off", "detach", "mid"),
    "GAN with a detached sample": (gan(is_detached=True), "cut_off", "detach", "maker.4"),
    "nearly dead": (recipe(changed(mlp, nearly_dead), sgd()), "dead_layer", "zeros", "act2"),
    "saturated": (
        recipe(partial(mlp, nn.Tanh), sgd(0.001), partial(pictures, scale=300, noise=6)),
        "saturated_layer",
        "limits",
        "act1",
    ),
    "large weights": (recipe(initialised(partial(deep, "linear", nn.ReLU, 4), 1)), "poor_initialisation", "grow"),
    "small weights": (
        recipe(initialised(partial(deep, "linear", nn.ReLU, 6), 0.01), sgd()),
        "poor_initialisation",
        "shrink",
    ),
    "NaN under another name": (
        recipe(mlp, logged=lambda loss, _: {"Loss/train": loss, "Loss/val": math.nan}),
        "non_finite",
        "logged",
        "Loss/val",
    ),
    "jump of the rate": (
        recipe(mlp, sgd(), at={43: rate(30.0), 46: rate(0.001)}),
        "loss_spike",
        "from 0.05000 to 30.00",
    ),
    "Adam in f16": (recipe(lambda: mlp().half(), steps=12), "non_finite", "epsilon"),
    "overflow in f16": (
        recipe(lambda: mlp().half(), sgd(), at={20: switch(overflowing)}, steps=30),
        "non_finite",
        "overflow in f16",
        "switch",
    ),
}

HEALTHY = {
    "solved hinge loss": recipe(mlp, task=hinge),
    "MLP": recipe(mlp),
    "CNN with momentum": recipe(partial(cnn, norm=nn.BatchNorm2d), sgd(0.05, 0.9)),
    "LSTM": recipe(lambda: Rows(nn.LSTM(32, 32, batch_first=True))),
    "GPT": recipe(gpt, task=text, steps=80),
    "regression": recipe(partial(mlp, nn.Tanh), sgd(0.1), regression),
    "DQN": dqn(50),
    "GAN": gan(),
    "GAN with a score": gan(keys=("loss_d", "loss")),
    "WGAN": gan(critic_steps=3, is_wasserstein=True),
    "warm-up from zero": recipe(transformer, adam(1e-3), schedule=lambda step: min(1, step / 60), steps=80),
    "endless warm-up": recipe(mlp, adam(1e-5), schedule=lambda step: step / 10_000),
    "decay to zero": recipe(cnn, schedule=lambda step: max(0, 1 - step / 100)),
    "LoRA": recipe(lora, adam(1e-3)),
    "experts": recipe(experts),
    "late unfreezing": recipe(
        changed(mlp, lambda model: model.first.requires_grad_(False)), at={80: lambda it, _: it.requires_grad_()}
    ),
    "detached at first": recipe(with_fault(mlp, torch.Tensor.detach), at={60: switch(None)}),
    "accumulation": recipe(mlp, update=Accumulating, steps=275),
    "cleared through data": recipe(mlp, update=clearing_by_data),
    "scaler": recipe(cnn, update=Scaled),
    "accuracy as the score": recipe(mlp, logged=accuracy),
    "low rate": recipe(mlp, adam(1e-5)),
    "hard task": recipe(mlp, task=partial(pictures, noise=20, scale=0.05)),
    "weights of 0.02": recipe(initialised(partial(deep, "linear", nn.ReLU, 2), 0.02)),
}
