"""Reads statwire's exports with the tools they are for: TensorBoard and pandas.

Usage: exports.py STATWIRE
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas
from tensorboard.backend.event_processing.event_accumulator import STORE_EVERYTHING_SIZE_GUIDANCE
from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer

ROOT = Path(__file__).parent.parent


def statwire(*arguments):
    subprocess.run([sys.argv[1], *map(str, arguments)], check=True)


def updates_in(jsonl):
    messages = map(json.loads, jsonl.read_text(encoding="utf-8").splitlines())
    return [message for message in messages if message["kind"] == "update"]


def histograms_in(update):
    for entry in update.get("params", []) + update.get("layers", []):
        for role in ("parameters", "gradients", "updates", "activations"):
            if histogram := entry.get(role, {}).get("histogram"):
                yield f"{role}.histogram/{entry['name']}", histogram


def check_tensorboard(source, updates, folder):
    statwire("export", source, "--to", "tensorboard", "-o", folder)
    runs = EventMultiplexer(size_guidance=STORE_EVERYTHING_SIZE_GUIDANCE).AddRunsFromDirectory(str(folder))
    runs.Reload()
    (run,) = [name for name, tags in runs.Runs().items() if "score" in tags["scalars"]]

    scores = runs.Scalars(run, "score")
    assert [event.step for event in scores] == [update["iteration"] for update in updates]
    assert all(math.isclose(event.value, update["score"], rel_tol=1e-6) for event, update in zip(scores, updates))

    total = constant = 0
    for update in updates:
        for tag, expected in histograms_in(update):
            (found,) = [event.histogram_value for event in runs.Histograms(run, tag) if event.step == update["iteration"]]
            assert (found.min, found.max, found.bucket) == (expected["min"], expected["max"], expected["counts"]), tag
            assert found.num == sum(expected["counts"]) and found.bucket_limit == sorted(set(found.bucket_limit)), tag
            total += 1
            constant += found.min == found.max
    print(f"{source.name}: {len(scores)} scores, {total} histograms, {constant} of them of constant tensors")
    return len(scores), total, constant


def check_csv(source, updates, path):
    statwire("export", source, "--to", "csv", "--histograms", "-o", path)
    table = pandas.read_csv(path, low_memory=False)
    assert [str(table[column].dtype) for column in ("iteration", "timestamp_ms", "value")] == ["int64", "int64", "float64"]
    scores = zip(table[table.metric == "score"].value, updates, strict=True)
    assert all(math.isclose(value, update["score"], rel_tol=1e-12) for value, update in scores)


def check(source):
    updates = updates_in(source.with_suffix(".jsonl"))
    with tempfile.TemporaryDirectory() as folder:
        check_csv(source, updates, Path(folder, "values.csv"))
        return check_tensorboard(source, updates, Path(folder, "runs"))


scores, histograms, _ = check(ROOT / "tests/fixtures/format-1.statwire")
assert scores == 1 and histograms > 0
with tempfile.TemporaryDirectory() as scratch:
    flat = {"name": "0_b", "parameters": {"histogram": {"min": 0.5, "max": 0.5, "counts": [9, 0, 0]}}}
    jsonl = Path(scratch, "constant.jsonl")
    jsonl.write_text(json.dumps({"kind": "update", "iteration": 1, "score": 1.0, "params": [flat]}))
    statwire("encode", jsonl, "-o", jsonl.with_suffix(".statwire"))
    assert check(jsonl.with_suffix(".statwire")) == (1, 1, 1)
if corpus := os.environ.get("STATWIRE_CORPUS"):
    assert check(Path(corpus, "dl4j-stores/mnist-0.9.1.dl4j")) == (93, 2790, 0)
    assert check(Path(corpus, "dl4j-stores/spark-m2.1.dl4j"))[0] == 24
else:
    print("skipped the DL4J stores: STATWIRE_CORPUS is not set")
