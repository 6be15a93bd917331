"""Real training, healthy and broken on purpose."""

import math
from functools import partial

import pytest
import torch
import transformers
from torch import nn
from training import Rows, adam, cnn, deep, lora, mlp, rate, sgd, switch, train, transformer

import statwire

PERIOD = 10
each_architecture = pytest.mark.parametrize("build", [mlp, cnn])
each_depth = pytest.mark.parametrize("layer", ["linear", "conv"])


@pytest.fixture(autouse=True)
def tireless_probe(monkeypatch):
    """Which steps it has the time for would depend on the machine."""
    monkeypatch.setattr("statwire._watch.probe._MOST_SAVED", 1000)


@pytest.fixture
def only(table):
    """Asserts that the run has one finding, of that kind and place, which began within a period of `step`."""

    def check(kind, name, step):
        found = table("findings").to_dicts()
        assert [(it["kind"], it["name"]) for it in found] == [(kind, name)], found
        assert step <= found[0]["iteration"] <= step + PERIOD, found
        return found[0]

    return check


def masked(x):
    return x.masked_fill(torch.arange(x.shape[-1]) >= 4, -math.inf)


def with_mask(build):
    model = build()
    model.first = nn.Sequential(model.first, nn.Tanh(), type(model.switch)(), nn.Tanh())
    model.first[2].fault = masked
    return model


def frozen():
    model = cnn()
    model.first.requires_grad_(False)
    return model


def zero_head():
    model = mlp()
    nn.init.zeros_(model.head.weight), nn.init.zeros_(model.head.bias)
    return model


HEALTHY = {
    "relu": dict(build=mlp),
    "momentum": dict(build=cnn, optimise=sgd(0.05, 0.9)),
    "high rate": dict(build=mlp, optimise=adam(0.03)),
    "converged": dict(build=partial(mlp, nn.Tanh), optimise=adam(0.01), steps=1000),
    "one example a batch": dict(build=mlp, batch=1, steps=600),
    "batch norm": dict(build=partial(cnn, norm=nn.BatchNorm2d), optimise=sgd(0.05)),
    "transformer with warm-up": dict(build=transformer, optimise=adam(1e-3), schedule=lambda step: min(1, step / 60)),
    "lstm": dict(build=lambda: Rows(nn.LSTM(32, 32, 2, batch_first=True))),
    "lora with warm-up": dict(build=lora, optimise=adam(1e-3), schedule=lambda step: min(1, step / 1000)),
    "lora": dict(build=lora, optimise=adam(0.01), summaries_every=1),
    "frozen": dict(build=frozen),
    "frozen on the way": dict(build=mlp, at={35: lambda model, _: model.first.requires_grad_(False)}),
    "rate of zero": dict(build=mlp, at={35: rate(0.0)}),
    "restarts of the rate": dict(build=cnn, optimise=sgd(0.05, 0.9), schedule=lambda step: 1 - step % 40 / 40),
    "rmsprop": dict(build=mlp, optimise=lambda model: torch.optim.RMSprop(model.parameters())),
    "mask": dict(build=partial(with_mask, mlp)),
    "head that starts at zero": dict(build=zero_head, schedule=lambda step: min(1, step / 100)),
}


@pytest.mark.parametrize("run", HEALTHY)
def test_a_healthy_run_has_no_finding(log, table, run):
    train(log, **HEALTHY[run])
    assert table("findings").to_dicts() == []
    assert table("runs")["status"].to_list() == ["finished"]


def test_a_healthy_language_model_has_no_finding(log, table):
    torch.manual_seed(0)
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=3, n_embd=32, n_head=2, vocab_size=500))
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3)
    with statwire.Recorder(log) as recorder:
        statwire.torch.watch(model, optimizer, recorder)
        for step in range(80):
            tokens = torch.randint(20, (8, 1)) + torch.arange(12)
            (loss := model(tokens, labels=tokens).loss).backward()
            optimizer.step(), optimizer.zero_grad()
            recorder.log({"loss": loss}, step=step)
    assert table("findings").to_dicts() == []


@each_architecture
@pytest.mark.parametrize("step", [0, 13, 20])
def test_a_nan_is_found_where_it_is_born_and_not_at_a_mask(log, only, build, step):
    train(log, partial(with_mask, build), steps=30, at={step: switch(lambda x: torch.log(x - 1e9))})
    assert only("non_finite", "switch", step)["iteration"] == step


@each_architecture
def test_a_nan_of_the_backward_pass_is_found_at_the_last_layer_that_it_reaches(log, only, build):
    train(log, build, steps=30, at={13: switch(lambda x: x + (x * 0).sqrt())})
    assert only("non_finite", "mid.weight", 13)["what"] == "gradients"


@each_architecture
@pytest.mark.parametrize("step", [13, 19])
def test_a_nan_that_was_not_seen_being_born_has_no_place(log, only, monkeypatch, build, step):
    monkeypatch.setattr("statwire._watch.probe.Probe.begin", lambda *_: None)
    train(log, build, steps=30, at={step: switch(lambda x: x + (x * 0).sqrt())})
    assert f"between steps {step} and {step + 1}. The place is unknown" in only("non_finite", None, step)["summary"]


@each_architecture
@pytest.mark.parametrize("step", [0, 45])
def test_a_loss_spike(log, only, build, step):
    train(log, build, sgd(), at={step: rate(30.0), step + 3: rate(0.001)})
    found = only("loss_spike", None, step)
    assert found["value"] > 100 * found["reference"]


@each_architecture
def test_gradients_that_explode_under_clipping(log, only, build):
    def steepen(model, _):
        model.mid.weight.register_hook(lambda gradient: gradient * 1e5)

    train(log, build, at={45: steepen}, clip=1.0)
    assert only("exploding_gradients", "mid.weight", 45)["value"] > 1000


@each_depth
def test_gradients_that_are_huge_from_the_start(log, only, layer):
    def build():
        model = deep(layer, nn.Tanh, 20)
        for name, param in model.named_parameters():
            param.data *= 1 if "head" in name else 10
        return model

    train(log, build, adam(1e-4), steps=30, clip=1.0)
    only("exploding_gradients", "first.weight", 0)


@each_depth
def test_vanishing_gradients(log, only, layer):
    train(log, partial(deep, layer, nn.Sigmoid, 9), adam(1e-3), steps=40)
    found = only("vanishing_gradients", "first.weight", 0)
    assert found["value"] < 1e-4 * found["reference"]


@each_architecture
@pytest.mark.parametrize("step", [0, 45])
def test_a_dead_layer_is_the_only_finding_of_its_run(log, only, build, step):
    train(log, build, at={step: lambda model, _: model.mid.bias.fill_(-100)})
    only("dead_layer", "act2", step)


@each_architecture
def test_a_dead_activation_that_is_no_layer_shows_in_the_gradients(log, only, build):
    train(log, build, at={45: lambda model, _: model.mid.bias.fill_(-100)}, watching={"activations": False})
    only("dead_layer", "mid.weight", 45)


def test_a_nan_of_the_backward_pass_of_a_side_branch(log, only):
    def build():
        model = lora()
        model.head.up = nn.Sequential(model.head.up, type(model.switch)())
        model.head.down.register_forward_pre_hook(lambda _, inputs: inputs[0].detach())
        return model

    train(log, build, steps=30, at={13: lambda model, _: setattr(model.head.up[1], "fault", lambda x: (x * 0).sqrt())})
    assert only("non_finite", "head.up.0.weight", 13)["iteration"] == 13


@each_architecture
def test_a_layer_left_out_of_the_optimiser(log, only, build):
    def optimise(model):
        return torch.optim.Adam(param for name, param in model.named_parameters() if "mid" not in name)

    train(log, build, optimise, steps=400)
    assert "1 more parameter" in only("not_updated", "mid.weight", 0)["summary"]


@each_architecture
@pytest.mark.parametrize("step", [0, 45])
def test_updates_that_are_too_large(log, only, build, step):
    def optimise(model):
        others = [param for param in model.parameters() if param is not model.mid.weight]
        return torch.optim.Adam([{"params": [model.mid.weight]}, {"params": others}], 1e-3)

    train(log, partial(build, nn.Tanh), optimise, at={step: rate(2.0)})
    only("updates_too_large", "mid.weight", step)


def test_a_blow_up_and_its_nan_are_one_finding(log, table):
    train(log, partial(mlp, nn.Identity), sgd(), at={45: rate(30.0)})
    (found,) = table("findings").to_dicts()
    assert found["kind"] == "non_finite" and "Loss spike from step 4" in found["related"]
    assert "learning rate" in found["advice"]


def test_a_real_dl4j_run_is_healthy(mnist):
    import polars as pl

    assert pl.DataFrame(statwire.read(mnist, "findings")).is_empty()


def test_an_accumulation_that_is_still_under_way_is_no_finding(log, table):
    with statwire.Recorder(log) as recorder:
        statwire.torch.watch(model := mlp(), adam()(model), recorder)
        for step in range(63):
            model(torch.ones(1, 64)).sum().backward()
            recorder.log({"loss": 1.0}, step=step)
        assert table("findings").is_empty()
