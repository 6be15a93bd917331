"""Training cannot tell that it is watched."""

import copy
import io
import pickle
import warnings

import polars as pl
import pytest
import torch
from test_watch import has_hooks
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

import statwire
from statwire._arrays import Reduction
from statwire._watch.device import fetch, reduce_on_device


class Deep(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList(nn.Sequential(nn.Linear(4, 4), nn.GELU()) for _ in range(3))

    def forward(self, x):
        for block in self.blocks:
            x = x + block(x)
        return x


def train_compiled(how, first, log_first, recorder):
    """Gives the graphs that were made, those that ran, and each step's gradient norm."""
    torch._dynamo.reset()
    torch.manual_seed(0)
    model, made, ran, norms = Deep(), [], [], {}
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    def backend(graph, _):
        made.append(str(graph.graph))
        return lambda *args: (ran.append(made.index(str(graph.graph))), graph(*args))[1]

    if recorder:
        statwire.torch.watch(model, optimizer, recorder, start=first)
    options = {"backend": backend, "fullgraph": True}
    if how == "method":
        model.compile(**options)
    run = {"module": torch.compile(model, **options), "function": torch.compile(lambda x: model(x), **options)}.get(
        how, model
    )
    for step in range(first, 22):
        optimizer.zero_grad()
        loss = run(torch.randn(5, 4)).square().mean()
        if recorder and log_first:
            recorder.log({"loss": loss}, step=step)
        loss.backward()
        norms[step] = nn.utils.clip_grad_norm_(model.parameters(), 1e-3).item()
        optimizer.step()
        if recorder and not log_first:
            recorder.log({"loss": loss}, step=step)
    return made, ran, norms


@pytest.mark.parametrize("how", ["module", "function", "method"])
@pytest.mark.parametrize(("first", "log_first"), [(0, False), (1, False), (1, True)])
def test_a_compiled_model_runs_the_same_graphs(log, table, how, first, log_first):
    expected = train_compiled(how, first, log_first, None)
    with warnings.catch_warnings(record=True) as heard, statwire.Recorder(log) as recorder:
        warnings.simplefilter("always")
        made, *results = train_compiled(how, first, log_first, recorder)
    # An older PyTorch compiles anew while the global hooks come and go.
    assert (made if torch.__version__ >= "2.9" else sorted(set(made)), *results) == expected
    assert ["activations" in str(it.message) for it in heard] == [True]
    norms = dict(table(tag="gradients/l2_norm").select("iteration", "value").rows())
    assert norms == pytest.approx({step: it for step, it in expected[2].items() if step % 10 == 0}, rel=1e-5)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_a_watched_model_is_scripted_exported_and_saved_as_it_is(log, table):
    model, x = Deep(), torch.randn(5, 4)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    with statwire.Recorder(log) as recorder:
        statwire.torch.watch(model, optimizer, recorder)
        model(x).sum().backward()
        torch.save(model, saved := io.BytesIO())
        assert b"statwire" not in saved.getvalue() + pickle.dumps(optimizer)
        twins = [
            torch.jit.script(model),
            torch.jit.trace(model, x),
            copy.deepcopy(model),
            torch.export.export(model, (x,)).module(),
        ]
        with torch.no_grad():
            assert all(twin(x).equal(model(x)) for twin in twins)
        optimizer.step()
    assert not has_hooks(model, optimizer)
    assert table("tensors", name="blocks.0.0")["count"].to_list() == [20]


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_a_scripted_model_has_its_gradients(log, table):
    model = torch.jit.script(Deep())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    with statwire.Recorder(log) as recorder, pytest.warns(statwire.StatwireWarning, match="activations"):
        statwire.torch.watch(model, optimizer, recorder)
        model(torch.randn(5, 4)).sum().backward()
        optimizer.step()
    assert len(table("tensors").filter(pl.col("role") == "gradients")) == 6


def test_the_device_path_reads_no_value_until_its_one_copy(monkeypatch):
    """A tensor on the device `meta` has no values, so whatever would wait for one fails."""
    used = set()

    class Operators(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            used.add(operator.overloadpacket.__name__)
            return operator(*args, **(kwargs or {}))

    def reduced(kind):
        return reduce_on_device(torch.empty(100, device="meta", dtype=kind), Reduction(20, True))

    # The first call sends a few tables there.
    reduced(torch.float32)
    with Operators():
        pending = [reduced(torch.bfloat16), reduced(torch.float32)]
    assert "scatter_add_" in used and not used & {"frexp", "bincount", "histc", "nonzero", "lift_fresh"}
    copies = []
    monkeypatch.setattr(torch.Tensor, "cpu", lambda it: copies.append(it) or torch.zeros(it.shape, dtype=it.dtype))
    assert (len(fetch([*pending, torch.empty((), device="meta")])), len(copies)) == (3, 1)
