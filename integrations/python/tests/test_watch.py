import copy
import pickle

import polars as pl
import pytest
import torch
from torch import nn

import statwire


class Model(nn.Module):
    """It has sparse, tied and frozen parameters, dropout, and a module that returns a tuple."""

    def __init__(self):
        super().__init__()
        self.embedding, self.rnn = nn.Embedding(10, 4, sparse=True), nn.GRU(4, 4)
        self.first, self.second, self.dropout = nn.Linear(4, 4), nn.Linear(4, 4), nn.Dropout(0.2)
        self.second.weight = self.first.weight
        self.first.bias.requires_grad_(False)

    def forward(self, tokens):
        return self.second(self.dropout(self.first(self.rnn(self.embedding(tokens))[0]))).square().mean()


def setup():
    torch.manual_seed(1)
    model = Model()
    return model, torch.optim.SGD(model.parameters(), lr=0.1)


def train(model, optimizer, steps, before=lambda *_: None, after=lambda *_: None):
    """Gives each step's loss, and the norm of one gradient."""
    history = {}
    for step in steps:
        optimizer.zero_grad()
        loss = model(torch.randint(10, (5,)))
        loss.backward()
        history[step] = (loss.item(), model.first.weight.grad.double().norm().item())
        before(step, loss)
        optimizer.step()
        after(step, loss)
    return history


def has_hooks(model, optimizer):
    on_modules = any(module._forward_hooks or module._forward_pre_hooks for module in model.modules())
    on_tensors = any(param._post_accumulate_grad_hooks for param in model.parameters())
    on_optimizer = optimizer._optimizer_step_pre_hooks or optimizer._optimizer_step_post_hooks
    on_all = nn.modules.module._global_forward_hooks or nn.modules.module._global_forward_pre_hooks
    return on_modules or on_tensors or on_optimizer or on_all


def norms(table):
    rows = table("tensors", name="first.weight").filter(pl.col("role") == "gradients")
    return dict(rows.select("iteration", "l2_norm").rows())


@pytest.mark.parametrize("style", ["before", "after", "silent", "seldom", "block"])
def test_tensors_land_on_their_own_step_and_training_is_unchanged(log, table, style):
    expected = train(*setup(), range(25))
    model, optimizer = setup()
    with statwire.Recorder(log) as recorder:
        statwire.torch.watch(model, optimizer, recorder)

        def note(step, loss):
            if style != "seldom" or step % 4 == 0:
                recorder.log({"loss": loss}, step=step)

        if style == "block":
            history = {}
            for step in range(25):
                with recorder.step(step):
                    history |= train(model, optimizer, [step])
        else:
            hooks = {"before": {"before": note}, "silent": {}}.get(style, {"after": note})
            history = train(model, optimizer, range(25), **hooks)
    assert history == expected
    assert norms(table) == pytest.approx({step: expected[step][1] for step in (0, 10, 20)}, rel=1e-9)
    assert table(tag="time/collection_ms")["iteration"].to_list() == list(range(25))

    roles = table("tensors", iterations=(10, 10)).group_by("name").agg(pl.col("role").cast(pl.String).sort())
    roles, trained = dict(roles.rows()), ["gradients", "parameters", "updates"]
    assert (roles["embedding.weight"], roles["first.bias"], roles["rnn"]) == (trained, ["parameters"], ["activations"])
    assert "second.weight" not in roles
    assert table(tag="learning_rate/first.weight")["value"].to_list() == pytest.approx([0.1] * 3)
    update = table("tensors", name="first.weight", iterations=(10, 10)).filter(pl.col("role") == "updates")
    assert update["l2_norm"][0] == pytest.approx(0.1 * expected[10][1], rel=1e-4)


def test_nothing_is_measured_unless_due_and_nothing_stays_behind(log, monkeypatch):
    model, optimizer = setup()
    with statwire.Recorder(log) as recorder:
        watch = statwire.torch.watch(model, optimizer, recorder, start=1)
        monkeypatch.setattr(statwire._watch.watcher, "reduce_whole", lambda *_: pytest.fail("measured"))
        train(model, optimizer, range(9))
        with torch.no_grad():
            model(torch.tensor([1]))
        for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
            twin(torch.tensor([1]))
        watch.remove()
        train(model, optimizer, range(5))
    assert not has_hooks(model, optimizer)
    assert [update["iteration"] for update in statwire.messages(log, kind="update")] == list(range(1, 10))


def test_accumulated_gradients_are_recorded_at_the_next_optimiser_step(log, table):
    (model, optimizer), expected = setup(), {}
    with statwire.Recorder(log) as recorder, statwire.torch.watch(model, optimizer, recorder):
        for step in range(24):
            loss = model(torch.randint(10, (5,)))
            loss.backward()
            if step % 4 == 3:
                expected[step] = model.first.weight.grad.double().norm().item()
                optimizer.step()
                optimizer.zero_grad()
            recorder.log({"loss": loss}, step=step)
    assert norms(table) == pytest.approx({step: expected[step] for step in (3, 11, 23)}, rel=1e-9)


@pytest.mark.parametrize("fused", [False, True])
def test_a_gradient_scaler_does_not_show(log, table, fused):
    model = nn.Linear(3, 1)
    optimizer, scaler = torch.optim.Adam(model.parameters(), fused=fused), torch.amp.GradScaler("cpu")
    with statwire.Recorder(log) as recorder, statwire.torch.watch(model, optimizer, recorder):
        scaler.scale(model(torch.tensor([0.0, 3.0, 4.0])).sum()).backward()
        scaler.step(optimizer)
    assert table("tensors", name="weight").filter(pl.col("role") == "gradients")["l2_norm"].to_list() == [5.0]
    assert table("tensors", name="Linear")["role"].to_list() == ["activations"]


def test_a_nan_between_reports_gets_its_tensors(log, table):
    model, optimizer = setup()
    with statwire.Recorder(log) as recorder, statwire.torch.watch(model, optimizer, recorder):

        def note(step, loss):
            recorder.log({"loss": loss}, step=step)
            if step == 2:
                model.second.bias.data.fill_(torch.nan)

        train(model, optimizer, range(6), after=note)
    assert table("tensors").filter(pl.col("nan") > 0)["iteration"].unique().to_list() == [3]


def test_the_first_named_step_says_where_a_resumed_run_stands(log, table):
    for steps in (range(40), range(10, 30)):
        model, optimizer = setup()
        with statwire.Recorder(log, resume=True) as recorder, statwire.torch.watch(model, optimizer, recorder):
            for step in steps:
                train(model, optimizer, [step])
                if step % 10 == 9:
                    recorder.log({"loss": steps.start}, step=step)
    assert table(tag="score").select("iteration", "value").rows() == [(9, 0), (19, 10), (29, 10)]
