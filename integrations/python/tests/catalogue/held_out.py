"""The half of the catalogue that was written after the rules, in the form of `tuned`."""

import math
from functools import partial

import torch
import transformers
from torch import nn
from training import Rows, adam, cnn, deep, lora, mlp, named, rate, sgd, switch, transformer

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
    usual,
    with_fault,
)
from .tuned import clearing_late, without_clearing


def optimiser(kind, *arguments, **options):
    return lambda model: kind(model.parameters(), *arguments, **options)


def step_not_called(model, optimizer, loss):
    loss.backward()


def clearing_not_called(model, optimizer, loss):
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()


def clipped(model, optimizer, loss):
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 0.5)
    optimizer.step()
    model.zero_grad(set_to_none=False)


def sharpness_aware(model, optimizer, loss):
    loss.backward(retain_graph=True)
    usual(model, optimizer, loss)


def gru():
    return Rows(nn.GRU(32, 32, batch_first=True))


class Residual(nn.Module):
    def __init__(self, scale=1.0):
        super().__init__()
        self.body = nn.Sequential(nn.LayerNorm(32), nn.Linear(32, 64), nn.GELU(), nn.Dropout(0.1), nn.Linear(64, 32))
        self.scale = nn.Parameter(torch.full((32,), scale))

    def forward(self, x):
        return x + self.scale * self.body(x)


def residual(scale=1.0):
    blocks = nn.Sequential(*(Residual(scale) for _ in range(4)))
    return named(flat=nn.Flatten(), first=nn.Linear(64, 32), blocks=blocks, head=nn.Linear(32, 4))


class Towers(nn.Module):
    """The second tower's output is copied into a new tensor."""

    def __init__(self):
        super().__init__()
        self.left, self.right, self.head = nn.Linear(32, 24), nn.Linear(32, 24), nn.Linear(48, 4)

    def forward(self, x):
        left, right = x.flatten(1).chunk(2, 1)
        return self.head(torch.cat([self.left(left), torch.tensor(self.right(right).tolist())], 1).relu())


class Pooled(nn.Module):
    """It takes the mean of BERT's states, and leaves the pooler's output unused."""

    def __init__(self):
        super().__init__()
        sizes = dict(hidden_size=32, intermediate_size=64, max_position_embeddings=8, vocab_size=2)
        self.bert = transformers.BertModel(transformers.BertConfig(num_hidden_layers=2, num_attention_heads=2, **sizes))
        self.first, self.head = nn.Linear(8, 32), nn.Linear(32, 4)

    def forward(self, x):
        return self.head(self.bert(inputs_embeds=self.first(x[:, 0])).last_hidden_state.mean(1))


class Largest(nn.Module):
    def forward(self, x):
        return x * (x == x.amax(1, keepdim=True))


def sparse_code():
    return named(flat=nn.Flatten(), first=nn.Linear(64, 128), top=Largest(), head=nn.Linear(128, 4))


def negative_biases(model):
    model.mid.bias.fill_(-0.65)


def with_norm(loss, model):
    return {"train/objective": loss, "grad_norm": nn.utils.get_total_norm([it.grad for it in model.parameters()])}


def weighted_by_zero():
    loss_of = pictures()
    return lambda model: 0 * loss_of(model)


def scaled_up(model):
    model.first.weight *= 60


BROKEN = {
    "neither step nor clearing": (recipe(gru, update=step_not_called), "not_learning", "step()"),
    "GPT cleared before the step": (
        recipe(gpt, task=text, update=clearing_late, steps=40),
        "not_learning",
        "zero_grad",
    ),
    "schedule that gives zero": (
        recipe(cnn, sgd(0.1, 0.9), schedule=lambda step: step // 1000),
        "not_learning",
        "rate is 0",
    ),
    "rate applied twice": (
        recipe(residual, adam(1e-4), schedule=lambda _: 1e-4),
        "not_learning",
        "Raise the learning rate",
    ),
    "loss weighted by zero": (
        recipe(cnn, optimiser(torch.optim.AdamW), weighted_by_zero),
        "not_learning",
        "masked",
    ),
    "skipped from the start": (
        recipe(with_fault(cnn, lambda x: x.sqrt() + (x - x).norm().sqrt()), update=Scaled),
        "not_learning",
        "scaler",
    ),
    "clipped and never cleared": (
        recipe(transformer, update=clearing_not_called, steps=50),
        "uncleared_gradients",
        "zero_grad",
    ),
    "LoRA never cleared": (
        recipe(lora, optimiser(torch.optim.RMSprop, 1e-3), update=without_clearing),
        "uncleared_gradients",
        "zero_grad",
    ),
    "through data": (recipe(with_fault(cnn, lambda x: x.data), sgd()), "cut_off", "detach", "mid"),
    "one tower copied": (recipe(Towers), "cut_off", "detach", "right"),
    "negative biases": (recipe(changed(cnn, negative_biases), sgd(0.01)), "dead_layer", "zeros", "act2"),
    "sigmoids on raw pixels": (
        recipe(partial(mlp, nn.Sigmoid), sgd(0.01), partial(pictures, scale=255)),
        "saturated_layer",
        "limits",
        "act1",
    ),
    "tanh behind large weights": (
        recipe(changed(partial(cnn, nn.Tanh), scaled_up), sgd(0.001), regression),
        "saturated_layer",
        "limits",
        "act1",
    ),
    "convolutions of randn": (
        recipe(initialised(partial(deep, "conv", nn.ReLU, 4), 1), steps=40),
        "poor_initialisation",
        "grow",
    ),
    "tanh with small weights": (
        recipe(initialised(partial(deep, "linear", nn.Tanh, 8), 0.01), sgd(0.05, 0.9)),
        "poor_initialisation",
        "shrink",
    ),
    "NaN in a GAN's loss": (
        recipe(mlp, logged=lambda loss, _: {"loss_d": loss, "loss_g": (loss - 0.5).log()}),
        "non_finite",
        "logged",
        "loss_g",
    ),
    "root of a negative": (
        recipe(mlp, at={30: switch(lambda x: (x - 1).sqrt())}, logged=with_norm, steps=50),
        "non_finite",
        "root",
        "switch",
    ),
    "restart at the wrong rate": (
        recipe(cnn, task=regression, at={77: rate(1.0)}),
        "loss_spike",
        "from 0.003000 to 1.000",
    ),
    "RMSprop in f16": (recipe(lambda: cnn().half(), optimiser(torch.optim.RMSprop), steps=12), "non_finite", "epsilon"),
    "exponential in f16": (
        recipe(lambda: cnn().half(), sgd(), at={10: switch(lambda x: (40 * x).exp())}, steps=20),
        "non_finite",
        "overflow in f16",
        "switch",
    ),
    "deep sigmoids": (
        recipe(partial(deep, "conv", nn.Sigmoid, 10), sgd(), steps=50),
        "vanishing_gradients",
        "normalisation",
    ),
}

HEALTHY = {
    "GRU": recipe(gru, optimiser(torch.optim.RMSprop, 1e-3), update=clipped),
    "residual": recipe(residual, optimiser(torch.optim.AdamW, 1e-3, weight_decay=0.1)),
    "layer scale": recipe(partial(residual, 1e-5), adam(1e-3)),
    "Adagrad": recipe(partial(cnn, nn.SiLU), optimiser(torch.optim.Adagrad, 0.02)),
    "Adadelta": recipe(partial(mlp, nn.Sigmoid), optimiser(torch.optim.Adadelta)),
    "large targets": recipe(mlp, adam(0.01), partial(regression, 100), steps=300),
    "raw pixels under batch norm": recipe(partial(cnn, norm=nn.BatchNorm2d), task=partial(pictures, scale=255)),
    "two examples a batch": recipe(partial(mlp, nn.ELU), sgd(0.02), partial(pictures, 2), steps=400),
    "confident tanh": recipe(partial(mlp, nn.Tanh), adam(0.03), partial(pictures, scale=5, noise=0.3), steps=300),
    "DQN with frequent targets": dqn(20),
    "DQN with squared error": dqn(80, nn.functional.mse_loss),
    "GAN with two critic steps": gan(critic_steps=2, keys=("loss", "generator_loss")),
    "WGAN with a score": gan(critic_steps=5, is_wasserstein=True, keys=("loss", "loss_g")),
    "GPT with warm-up and cosine": recipe(
        gpt,
        optimiser(torch.optim.AdamW, 3e-3),
        text,
        clipped,
        100,
        lambda it: min(it / 30, 0.5 + math.cos(it / 32) / 2),
    ),
    "linear decay to zero": recipe(residual, sgd(0.05, 0.9), schedule=lambda step: max(0, 1 - step / 110)),
    "warm restarts": recipe(mlp, adam(0.01), schedule=lambda step: 0.505 + math.cos(step % 50 / 16) / 2, steps=250),
    "LoRA with SGD and warm-up": recipe(lora, sgd(0.05), schedule=lambda step: min(1, step / 50)),
    "two of sixteen experts": recipe(partial(experts, count=16, idle=6, top=2), optimiser(torch.optim.AdamW)),
    "unfreezing by layers": recipe(
        changed(residual, lambda model: (model.first.requires_grad_(False), model.blocks.requires_grad_(False))),
        at={50: lambda it, _: it.blocks.requires_grad_(), 100: lambda it, _: it.first.requires_grad_()},
    ),
    "unused pooler": recipe(Pooled, adam(1e-3), steps=60),
    "sparse code": recipe(sparse_code, steps=300),
    "two backward passes": recipe(cnn, sgd(), update=sharpness_aware),
    "bf16": recipe(lambda: mlp().bfloat16(), adam(1e-3)),
    "percent as the score": recipe(cnn, logged=lambda loss, _: {"score": 100 / (1 + 3 * loss.item())}),
}
