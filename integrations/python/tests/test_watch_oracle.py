"""`watch` on loops that cover each pair of choices. Without STATWIRE_FULL it takes a sample of them.

As a script it is one of two ranks.
"""

import itertools
import json
import math
import os
import random
import subprocess
import sys
import traceback
import warnings
from collections import defaultdict
from pathlib import Path

import polars as pl
import pytest
import torch
import torch.distributed as dist
from loops import PERIOD, TRAINERS, Loop
from ranks import leave

import statwire

CHOICES = {
    "accumulation": [1, 3],
    "clipping": [None, "norm", "value"],
    "scaler": [None, "step", "unscale", "only unscale", "fused", "penalty", "by hand"],
    "closure": [False, True],
    "optimisers": ["one", "two", "toggled"],
    "parameters": ["plain", "frozen", "tied", "sparse", "complex"],
    "checkpointing": [None, "reentrant", "non-reentrant"],
    "compile": [False, True],
    "log": ["before", "after", "after each step", "each pass", "never"],
    "trainer": list(TRAINERS),
    "ranks": ["one", "ddp", "fsdp"],
}
# What PyTorch or the trainer refuses or gets wrong without any watch: each entry of the first with each of the second.
REFUSED = [
    ({"closure": [True]}, {"scaler": CHOICES["scaler"][1:]}),
    ({"scaler": ["fused"]}, {"parameters": ["sparse"], "trainer": ["lightning"], "ranks": ["fsdp"]}),
    ({"scaler": CHOICES["scaler"][1:-1]}, {"parameters": ["complex"]}),
    ({"scaler": ["penalty"]}, {"checkpointing": ["reentrant"], "compile": [True], "ranks": ["ddp", "fsdp"]}),
    ({"scaler": ["penalty"]}, {"parameters": ["sparse"]}),
    ({"ranks": ["fsdp"]}, {"parameters": ["sparse", "complex"], "optimisers": ["toggled"], "clipping": ["value"]}),
    ({"ranks": ["ddp"]}, {"optimisers": ["toggled"]}),
    (
        {"trainer": ["hf"]},
        {
            "scaler": CHOICES["scaler"][1:],
            "closure": [True],
            "optimisers": ["two", "toggled"],
            "clipping": ["value"],
            "log": ["before", "after each step", "each pass"],
            "parameters": ["sparse"],
        },
    ),
]


def is_allowed(choice):
    def has(side):
        return any(key in choice and choice[key] in values for key, values in side.items())

    return not any(has(first) and has(second) for first, second in REFUSED)


def covering():
    """Takes, again and again, the random loop with the most pairs that are still missing."""
    items, chance, chosen = [(key, it) for key, values in CHOICES.items() for it in values], random.Random(0), []
    missing = [pair for pair in itertools.combinations(items, 2) if len(dict(pair)) == 2 and is_allowed(dict(pair))]

    def completed(choice):
        for key in chance.sample(list(CHOICES), len(CHOICES)):
            allowed = [it for it in CHOICES[key] if is_allowed(choice | {key: it})]
            choice.setdefault(key, chance.choice(allowed))
        return {key: choice[key] for key in CHOICES}

    while missing:
        loops = [completed(dict(missing[0])) for _ in range(20)]
        left = [[pair for pair in missing if not dict(pair).items() <= it.items()] for it in loops]
        chosen.append(loops[left.index(missing := min(left, key=len))])
    return chosen


def check(choice, log):
    options = {"summaries_every": PERIOD, "histograms_every": PERIOD, "session_id": "run"}
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        try:
            TRAINERS[choice["trainer"]](unwatched := Loop(choice), None, {})
        except Exception:
            if torch.__version__ < "2.9":
                pytest.skip("this PyTorch cannot run the loop without a watch either")
            raise
        loop = Loop(choice)
        TRAINERS[choice["trainer"]](loop, log, options | {"worker_id": str(loop.rank)})
    assert loop.truth == unwatched.truth
    if dist.is_initialized():
        dist.barrier()
    if loop.rank > 0:
        return
    said = {str(it.message) for it in heard if it.category is statwire.StatwireWarning}
    reasons = ["compiled code"] * choice["compile"] + ["complex"] * (choice["parameters"] == "complex")
    assert sorted(next((reason for reason in reasons if reason in it), it) for it in said) == reasons, said

    found = defaultdict(float)
    for row in pl.DataFrame(statwire.read(log, "tensors")).to_dicts():
        if row["role"] != "activations" or row["name"] == "squash":
            found[row["iteration"], row["role"], row["name"]] += row["l2_norm"] ** 2
    truth = {
        (step, role, name): it if role == "activations" else it**2
        for step, figures in loop.truth.items()
        for (role, name), it in figures.items()
        if step % PERIOD == 0
    }
    # Where compiling gives up on a part of the model, that has its activations.
    absent = {key for key in truth if key[2] == "turn" or (key[2] == "squash" and choice["compile"])} - found.keys()
    expected = {key: it for key, it in truth.items() if key not in absent}
    assert found.keys() == expected.keys(), (sorted(found.keys() - expected), sorted(expected.keys() - found))
    assert dict(found) == pytest.approx(expected, rel=1e-5)

    totals = pl.DataFrame(statwire.read(log))
    totals = totals.filter(pl.col("tag").is_in([f"{it}/l2_norm" for it in ("parameters", "gradients", "updates")]))
    assert not any(it.startswith("watch/") for it in pl.DataFrame(statwire.read(log))["tag"])
    assert totals.height == (0 if "complex" in reasons else 3 * len({key[0] for key in truth}))
    for step, tag, total in totals.select("iteration", "tag", "value").rows():
        parts = (it for key, it in truth.items() if key[:2] == (step, tag.split("/")[0]))
        assert total == pytest.approx(math.sqrt(sum(parts)), rel=1e-5)


def name(choice):
    return ", ".join(f"{key} {it}" for key, it in choice.items() if it != CHOICES[key][0])


LOOPS = covering()[:: 1 if os.environ.get("STATWIRE_FULL") else 5]
ALONE, TOGETHER = ([it for it in LOOPS if (it["ranks"] == "one") == side] for side in (True, False))


@pytest.mark.parametrize("choice", ALONE, ids=name)
def test_one_rank(choice, log, monkeypatch):
    monkeypatch.chdir(log.parent)
    check(choice, log)


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oracle")
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    ranks = [subprocess.Popen([sys.executable, __file__, str(it)], cwd=folder, env=environment) for it in range(2)]
    try:
        assert [it.wait(timeout=600) for it in ranks] == [0, 0]
    finally:
        for it in ranks:
            it.kill()
    return [json.loads((folder / f"{it}.json").read_text()) for it in range(2)]


@pytest.mark.parametrize("choice", TOGETHER, ids=name)
def test_two_ranks(choice, verdicts):
    if all(it[name(choice)] is None for it in verdicts):
        pytest.skip("this PyTorch cannot run the loop without a watch either")
    assert not (faults := "".join(it[name(choice)] for it in verdicts)), faults


def as_rank(rank):
    torch.set_num_threads(1)
    dist.init_process_group("gloo", init_method=f"file://{Path.cwd()}/store", rank=rank, world_size=2)
    faults = dict.fromkeys(map(name, TOGETHER), "")
    for index, choice in enumerate(TOGETHER):
        try:
            check(choice, Path(f"{index}.statwire"))
        except pytest.skip.Exception:
            faults[name(choice)] = None
        except Exception:
            faults[name(choice)] = traceback.format_exc()
    Path(f"{rank}.json").write_text(json.dumps(faults))
    leave()


if __name__ == "__main__":
    as_rank(int(sys.argv[1]))
