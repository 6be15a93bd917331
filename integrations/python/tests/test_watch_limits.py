"""What `watch` leaves out, and what it may cost."""

import weakref

import pytest
import torch
from test_watch import has_hooks
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import statwire
from statwire._arrays import Reduction, summarize
from statwire._watch import device
from statwire._watch.pace import Pace


def setup():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 1))
    return model, torch.optim.SGD(model.parameters(), 0.01)


def learn(model):
    (output := model(torch.randn(5, 4))).square().mean().backward()
    return output


def roles(table):
    return set(table("tensors")["role"])


@pytest.mark.parametrize(("step_seconds", "cost", "period"), [(0.1, 0.01, 10), (0.1, 0.09, 50), (0.01, 3.0, 50_000)])
def test_measuring_takes_two_percent_after_a_free_second(step_seconds, cost, period):
    pace, now, spent, step = Pace(0.0), 0.0, 0.0, 0
    for _ in range(400):
        now, spent, pace.cost = now + cost, spent + cost, cost
        following = step - step % pace.review(step, now) + pace.period
        assert spent > 1 or pace.period == 10
        now, step = now + (following - step) * step_seconds, following
    assert pace.period == period and spent <= 1 + 0.02 * now


@pytest.mark.parametrize(
    ("options", "due"), [({}, [0, 13, 50]), ({"summaries_every": 10}, [0, 10, 13, 20, 30, 40, 50])]
)
def test_only_a_default_period_grows_and_a_nan_does_not_wait(log, table, monkeypatch, options, due):
    monkeypatch.setattr(Pace, "review", lambda *_: 50)
    monkeypatch.setattr("statwire._watch.probe._MOST_SAVED", 1000)
    model, optimizer = setup()
    with statwire.Recorder(log, **options) as recorder, statwire.torch.watch(model, optimizer, recorder):
        for step in range(55):
            learn(model)
            optimizer.step()
            recorder.log({"loss": torch.nan if step == 13 else 1.0}, step=step)
    assert table("tensors")["iteration"].unique().sort().to_list() == due
    assert table().filter(tag="watch/period")["value"].to_list() == [50] * (not options)
    assert "born in the loss" in table("findings").filter(kind="non_finite")["summary"].item()


def test_removing_one_watch_leaves_the_others_and_no_tensor_is_kept(log, table):
    (model, _), scaler_step = setup(), torch.amp.GradScaler.step
    optimizers = [torch.optim.SGD(it.parameters(), 0.01) for it in (model[0], model[2])]
    with statwire.Recorder(log) as recorder:
        first, _ = (statwire.torch.watch(model, it, recorder) for it in optimizers)
        first.remove()
        output = weakref.ref(learn(model))
        optimizers[1].step()
        assert output() is None
    assert table("tensors", name="2.weight").height == 3
    assert torch.amp.GradScaler.step is scaler_step and not any(has_hooks(model, it) for it in optimizers)


def test_an_optimiser_inside_the_backward_pass(log, table):
    model, _ = setup()
    optimizers = {it: torch.optim.SGD([it], 0.01) for it in model.parameters()}
    for param in optimizers:
        param.register_post_accumulate_grad_hook(lambda it: optimizers[it].step())
    with statwire.Recorder(log) as recorder, pytest.warns(statwire.StatwireWarning, match="inside the backward"):
        statwire.torch.watch(model, optimizers.values(), recorder)
        for step in range(3):
            learn(model)
            recorder.log({"loss": 1.0}, step=step)
    assert (roles(table), table(tag="score").height) == (set(), 3)


def test_the_capture_of_a_cuda_graph(log, table, monkeypatch):
    model, optimizer = setup()
    with statwire.Recorder(log) as recorder, pytest.warns(statwire.StatwireWarning, match="CUDA graph"):
        statwire.torch.watch(model, optimizer, recorder)
        monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
        monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
        learn(model)
        optimizer.step()
    assert roles(table) == set()


def test_compiled_autograd(log, table):
    model, optimizer = setup()
    torch._dynamo.reset()
    with statwire.Recorder(log) as recorder, pytest.warns(statwire.StatwireWarning) as heard:
        statwire.torch.watch(model, optimizer, recorder, activations=False)
        with torch._dynamo.config.patch(compiled_autograd=True):
            torch.compile(learn, backend="aot_eager")(model)
        nn.utils.clip_grad_norm_(model.parameters(), 1e-3)
        optimizer.step()
    assert roles(table) == {"parameters", "updates"} and any("compiled autograd" in str(it.message) for it in heard)


class Costs(TorchDispatchMode):
    operators = moved = largest = 0

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = operator(*args, **(kwargs or {}))
        if not operator.is_view:
            tensors = [it for it in tree_leaves((result, args)) if isinstance(it, torch.Tensor)]
            self.operators += 1
            self.moved += sum(min(it.nbytes, it.untyped_storage().nbytes()) for it in tensors)
            self.largest = max(self.largest, result.nbytes)
        return result


@pytest.mark.parametrize("kind", [torch.float32, torch.bfloat16])
def test_the_cost_on_a_device(kind):
    small = [torch.empty(768, device="meta", dtype=kind) for _ in range(50)]
    with Costs() as costs:
        on_device = device.OnDevice(Reduction(20, True), results := {})
        for index, it in enumerate(small):
            on_device.add(str(index), it)
        on_device.flush()
    assert len(results) == 50 and costs.operators <= 48

    large = torch.empty(256, 64, 64, 64, device="meta", dtype=kind).to(memory_format=torch.channels_last)
    with Costs() as costs:
        device.reduce_on_device(large, Reduction(20, True))
    assert costs.moved <= 150 * large.numel() and costs.largest < large.nbytes / 2


def test_small_tensors_on_a_device_keep_their_own_figures():
    tensors, reduction = {str(it): torch.randn(30) * 10**it for it in range(4)}, Reduction(20, True)
    tensors |= {"other": torch.ones(7), "empty": torch.ones(0)}
    on_device = device.OnDevice(reduction, results := {})
    for name, it in tensors.items():
        on_device.add(name, it)
    on_device.flush()
    fetched = device.fetch([it for it in results.values() if isinstance(it, device.Pending)])
    for name, it in tensors.items():
        counts, figures, *distributions = fetched.get(id(results[name]), results[name]).parts()
        expected = summarize(it, reduction).parts()
        assert (counts, *distributions) == (expected[0], *expected[2:])
        assert figures == pytest.approx(expected[1], rel=1e-9, nan_ok=True)


def batch(model, optimizer):
    optimizer.zero_grad(set_to_none=False)
    learn(model)
    optimizer.step()


def test_a_warm_up_without_numbers_does_not_shift_the_steps_after_it(log, table):
    (model, optimizer), truth = setup(), {}
    with statwire.Recorder(log, summaries_every=10) as recorder, statwire.torch.watch(model, optimizer, recorder):
        for step in range(-3, 25):
            batch(model, optimizer)
            truth[step] = torch.nn.utils.get_total_norm(model.parameters()).item()
            step < 0 or recorder.log({"loss": 1.0}, step=step)
    found = table(tag="parameters/l2_norm").filter(iteration=20)["value"].item()
    assert found == pytest.approx(truth[20], rel=1e-6)


def test_the_norms_stay_whole_when_a_layer_is_frozen_or_the_optimiser_replaced(log, table):
    model, truth = setup()[0], {}
    with statwire.Recorder(log, summaries_every=10) as recorder:
        for step in range(41):
            if step in (0, 25):
                statwire.torch.watch(model, optimizer := torch.optim.Adam(model.parameters()), recorder)
            model[0].requires_grad_(step < 8)
            before = torch.nn.utils.parameters_to_vector(model.parameters())
            batch(model, optimizer)
            truth[step] = (torch.nn.utils.parameters_to_vector(model.parameters()) - before).norm().item()
            recorder.log({"loss": 1.0}, step=step)
    found = dict(table(tag="updates/l2_norm").select("iteration", "value").rows())
    assert found == pytest.approx({step: truth[step] for step in range(0, 41, 10)}, rel=1e-4)


@pytest.mark.parametrize(("period", "due"), [(0, []), (20, [0, 20])])
def test_histograms_follow_the_period_of_summaries(log, table, period, due):
    model, optimizer = setup()
    with statwire.Recorder(log, summaries_every=period) as recorder, statwire.torch.watch(model, optimizer, recorder):
        for _ in range(25):
            batch(model, optimizer)
    assert table("tensors")["iteration"].unique().sort().to_list() == due
