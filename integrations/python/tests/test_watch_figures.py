"""Each tensor is measured once, at the right moment, and equals PyTorch's own figure."""

import polars as pl
import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

import statwire


@pytest.fixture
def model():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 1))


@pytest.fixture
def rows(table):
    def rows(role, column="l2_norm", iteration=0):
        chosen = table("tensors", iterations=(iteration, iteration)).filter(pl.col("role") == role)
        assert chosen["name"].is_unique().all()
        return dict(chosen.select("name", column).rows())

    return rows


def sgd(module):
    return torch.optim.SGD(module.parameters(), lr=0.1)


def loss_of(model, seed=1):
    return model(torch.randn(5, 4, generator=torch.Generator().manual_seed(seed))).square().mean()


def gradients(model, scale=1):
    norms = {
        name: it.grad.double().norm().item() / scale for name, it in model.named_parameters() if it.grad is not None
    }
    return pytest.approx(norms, rel=1e-6)


@pytest.mark.parametrize("clip", [nn.utils.clip_grad_norm_, nn.utils.clip_grad_value_])
@pytest.mark.parametrize("scale", [1, 1024, 1000])
@pytest.mark.parametrize("fused", [False, True])
def test_gradients_are_summed_unscaled_and_unclipped(log, rows, model, clip, scale, fused):
    optimizer, scaler = (
        torch.optim.Adam(model.parameters(), fused=fused),
        torch.amp.GradScaler("cpu", scale, enabled=scale > 1),
    )
    with statwire.Recorder(log) as recorder:
        statwire.torch.watch(model, optimizer, recorder)
        for seed in range(3):
            scaler.scale(100 * loss_of(model, seed)).backward()
        expected, greatest = gradients(model, scale), model[2].bias.grad.abs().item() / scale
        scaler.unscale_(optimizer)
        clip(model.parameters(), 1e-3)
        scaler.step(optimizer)
    assert rows("gradients") == expected
    assert rows("gradients", "first_exponent")["2.bias"] == (
        None if scale == 1000 else torch.tensor(greatest).log2().floor()
    )
    assert rows("activations", "count") == {"0": 120, "1": 120, "2": 15}


@pytest.mark.parametrize("fused", [False, True])
def test_a_step_that_the_scaler_skips_is_no_fault(log, table, model, fused):
    optimizer, scaler = torch.optim.AdamW(model.parameters(), fused=fused), torch.amp.GradScaler("cpu", 2.0**22)
    with statwire.Recorder(log) as recorder, statwire.torch.watch(model, optimizer, recorder):
        for step in range(10):
            optimizer.zero_grad()
            with torch.autocast("cpu", torch.float16):
                loss = loss_of(model).float()
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            recorder.log({"loss": loss}, step=step)
    tensors = table("tensors")
    assert (tensors["nan"] + tensors["infinite"]).sum() == 0
    assert tensors["iteration"].unique().item() > 0 and tensors.filter(name="0")["count"].item() == 40


@pytest.mark.parametrize("kind", ["nesterov", "lbfgs"])
def test_a_closure_gives_the_gradients_that_the_step_starts_from(log, rows, model, kind):
    nesterov = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9, nesterov=True, foreach=True)
    optimizer, seen = nesterov if kind == "nesterov" else torch.optim.LBFGS(model.parameters(), max_iter=4), []

    def closure():
        optimizer.zero_grad()
        (loss := loss_of(model)).backward()
        seen.append(gradients(model))
        return loss

    with statwire.Recorder(log) as recorder, statwire.torch.watch(model, optimizer, recorder):
        recorder.log({"loss": optimizer.step(closure)}, step=0)
    assert (rows("gradients"), rows("activations", "count")["0"]) == (seen[0], 40)


class Subclass(torch.optim.SGD):
    def step(self, closure=None):
        return super().step(closure)


@pytest.mark.parametrize("kind", ["two", "list", "twice", "subclass", "part"])
def test_nothing_is_counted_twice(log, rows, table, model, kind):
    sgd(model)  # PyTorch gives a class its hooks when it is first used.
    optimizers = {"two": [sgd(model[0]), sgd(model[2])], "subclass": [Subclass(model.parameters())]}
    optimizers = optimizers.get("two" if kind == "list" else kind, [sgd(model)])
    with statwire.Recorder(log, summaries_every=1) as recorder:
        for optimizer in [optimizers] if kind == "list" else optimizers * (2 if kind == "twice" else 1):
            statwire.torch.watch(model, optimizer, recorder)
        if kind == "part":
            statwire.torch.watch(model[0], optimizers[0], recorder)
        for _ in range(3):
            model.zero_grad()
            loss_of(model).backward()
            expected = gradients(model)
            for optimizer in optimizers:
                optimizer.step()
    counts = {name: param.numel() for name, param in model.named_parameters()}
    assert [rows(role, "count", 2) for role in ("parameters", "gradients", "updates")] == [counts] * 3
    assert (rows("gradients", iteration=2), rows("activations", "count", 2)) == (expected, {"0": 40, "1": 40, "2": 5})
    assert table(tag="gradients/l2_norm")["iteration"].to_list() == [0, 1, 2]


def test_two_models_stay_apart_and_can_be_named_and_narrowed(log, rows, model):
    second, third = nn.Sequential(nn.Linear(1, 3)), nn.Sequential(nn.Linear(3, 2))
    optimizers = [sgd(it) for it in (model, second, third)]
    with statwire.Recorder(log) as recorder:
        statwire.torch.watch(model, optimizers[0], recorder, include="0*")
        statwire.torch.watch(second, optimizers[1], recorder)
        statwire.torch.watch(third, optimizers[2], recorder, name="critic", include="*.weight")
        third(second(model(torch.ones(4)))).sum().backward()
        for optimizer in optimizers:
            optimizer.step()
    expected = {"0.weight": 32, "0.bias": 8, "Sequential_2.0.weight": 3, "Sequential_2.0.bias": 3, "critic.0.weight": 6}
    assert rows("gradients", "count") == expected


def test_odd_layers_cost_only_themselves(log, rows):
    normed = nn.utils.parametrizations.spectral_norm(nn.Linear(4, 8, bias=False))
    model = nn.ModuleDict(
        {"unused": nn.LazyLinear(3), "lazy": nn.LazyLinear(4), "normed": normed, "plain": nn.Linear(8, 1)}
    )
    model.odd = nn.Parameter(torch.ones(2, dtype=torch.complex64))
    optimizer = sgd(model)
    with statwire.Recorder(log) as recorder, pytest.warns(statwire.StatwireWarning, match="odd: complex"):
        statwire.torch.watch(model, optimizer, recorder)
        model.plain(model.normed(model.lazy(torch.ones(5, 2)))).sum().backward()
        optimizer.step()
    assert rows("activations", "count") == {"lazy": 20, "normed": 40, "plain": 5}
    assert len(rows("gradients")) == len(rows("updates")) == 5


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpointed_layer_is_one_activation(log, rows, model, reentrant):
    optimizer = sgd(model)
    with statwire.Recorder(log) as recorder, statwire.torch.watch(model, optimizer, recorder):
        checkpoint(model[1:], model[0](torch.ones(5, 4)), use_reentrant=reentrant).sum().backward()
        expected = gradients(model)
        nn.utils.clip_grad_norm_(model.parameters(), 1e-3)
        optimizer.step()
    assert (rows("activations", "count"), rows("gradients")) == ({"0": 40, "1": 40, "2": 5}, expected)


def test_a_loss_for_each_epoch_is_a_score(log, table, model):
    optimizer = sgd(model)
    with statwire.Recorder(log) as recorder, statwire.torch.watch(model, optimizer, recorder):
        for epoch in range(3):
            for _ in range(15):
                loss_of(model).backward()
                optimizer.step()
            recorder.log({"loss": epoch}, step=epoch)
    assert table(tag="score").select("iteration", "value").rows() == [(0, 0), (1, 1), (2, 2)]
    assert table("tensors")["iteration"].unique().to_list() == [0, 10, 20, 30, 40]


@pytest.mark.parametrize(
    ("updates", "expected"), [(False, [[], []]), (130, [["0.weight"], ["0.bias", "2.weight", "2.bias"]])]
)
def test_updates_keep_to_their_budget_and_a_part_has_no_norm(log, rows, table, model, updates, expected):
    optimizer = sgd(model)
    with statwire.Recorder(log, summaries_every=1) as recorder:
        statwire.torch.watch(model, optimizer, recorder, updates=updates)
        for _ in range(2):
            loss_of(model).backward()
            optimizer.step()
    assert [list(rows("updates", iteration=it)) for it in range(2)] == expected
    assert table(tag="*s/l2_norm")["tag"].unique().cast(pl.String).sort().to_list() == [
        f"{role}/l2_norm" for role in ("activations", "gradients", "parameters")
    ]


def test_a_second_backward_pass_does_not_measure_what_was_clipped_after_the_first(log, rows, model):
    other = nn.Linear(4, 1)
    optimizers = [sgd(model), sgd(other)]
    with statwire.Recorder(log) as recorder:
        statwire.torch.watch(model, optimizers[0], recorder)
        statwire.torch.watch(other, optimizers[1], recorder)
        (100 * loss_of(model)).backward()
        expected = gradients(model)
        nn.utils.clip_grad_norm_(model.parameters(), 1e-3)
        loss_of(other).backward()
        for optimizer in optimizers:
            optimizer.step()
    assert {name: norm for name, norm in rows("gradients").items() if "." in name} == expected


def test_a_scaler_that_only_unscales_is_taken_out(log, rows, model):
    optimizer, scaler = sgd(model), torch.amp.GradScaler("cpu", 1024)
    with statwire.Recorder(log) as recorder:
        statwire.torch.watch(model, optimizer, recorder)
        scaler.scale(loss_of(model)).backward()
        scaler.unscale_(optimizer)
        optimizer.step()
    assert rows("gradients") == gradients(model)


def test_an_optimiser_that_seldom_steps_is_measured_at_its_next_step(log, table, model):
    other = nn.Linear(4, 1)
    optimizers = [sgd(model), sgd(other)]
    with statwire.Recorder(log) as recorder:
        statwire.torch.watch(model, optimizers[0], recorder)
        statwire.torch.watch(other, optimizers[1], recorder)
        for step in range(30):
            for net, optimizer in list(zip((model, other), optimizers, strict=True))[: 1 + (step % 5 == 2)]:
                loss_of(net).backward()
                optimizer.step()
            recorder.log({"loss": 1.0}, step=step)
    assert table("tensors", name="weight").filter(role="gradients")["iteration"].to_list() == [12, 22]


def test_the_norm_of_some_parameters_is_not_the_models(log, table, model):
    optimizer = sgd(model)
    with statwire.Recorder(log) as recorder:
        statwire.torch.watch(model, optimizer, recorder, include="2.*")
        loss_of(model).backward()
        optimizer.step()
    assert table("tensors").height > 0 and "gradients/l2_norm" not in table()["tag"]


@pytest.mark.parametrize("swaps", [False, True])
@pytest.mark.parametrize("converted_before", [0, 1, 2])
@pytest.mark.parametrize("convert", [nn.Module.cpu, lambda it: it.double().float()])
def test_a_model_can_be_converted_between_steps(log, rows, model, monkeypatch, swaps, converted_before, convert):
    monkeypatch.setattr(torch.__future__, "_swap_module_params_on_conversion", swaps)
    optimizer, expected = sgd(model), []
    with statwire.Recorder(log, summaries_every=2) as recorder:
        statwire.torch.watch(model, optimizer, recorder)
        for step in range(5):
            optimizer.zero_grad()
            if step == converted_before:
                convert(model)
            loss_of(model).backward()
            expected.append(gradients(model))
            nn.utils.clip_grad_norm_(model.parameters(), 1e-3)
            optimizer.step()
    assert [rows("gradients", iteration=step) for step in (0, 2, 4)] == expected[::2]


def test_a_pass_that_a_conversion_hid_gives_no_gradients(log, rows, model, monkeypatch):
    monkeypatch.setattr(torch.__future__, "_swap_module_params_on_conversion", True)
    optimizer, run = sgd(model), torch.compile(model, backend="eager")
    with statwire.Recorder(log, summaries_every=1) as recorder, pytest.warns(match="does not tell its end"):
        statwire.torch.watch(model, optimizer, recorder, activations=False)
        model.cpu()
        for _ in range(2):
            optimizer.zero_grad()
            loss_of(run).backward()
            expected = gradients(model)
            nn.utils.clip_grad_norm_(model.parameters(), 1e-3)
            optimizer.step()
    assert [rows("gradients", iteration=step) for step in (0, 1)] == [{}, expected]
