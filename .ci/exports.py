"""Reads statwire's exports with the tools they are for: TensorBoard, pandas, polars and DuckDB.

Usage: exports.py STATWIRE
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pandas
import polars
from tensorboard.backend.event_processing import plugin_event_accumulator
from tensorboard.backend.event_processing.event_accumulator import STORE_EVERYTHING_SIZE_GUIDANCE, EventAccumulator
from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer
from tensorboard.plugins.hparams.metadata import SESSION_START_INFO_TAG, parse_session_start_info_plugin_data

ROOT = Path(__file__).parent.parent
Json = dict[str, Any]


def statwire(*arguments: object, stdin: bytes | None = None) -> None:
    subprocess.run([sys.argv[1], *map(str, arguments)], check=True, input=stdin)


def encode(messages: list[Json], log: Path) -> Path:
    log.with_suffix(".jsonl").write_text("\n".join(map(json.dumps, messages)))
    statwire("encode", log.with_suffix(".jsonl"), "-o", log, "--force")
    return log


def updates_in(jsonl: Path) -> list[Json]:
    messages = map(json.loads, jsonl.read_text(encoding="utf-8").splitlines())
    return [message for message in messages if message["kind"] in ("update", "step") and "score" in message]


def histograms_in(update: Json) -> Iterator[tuple[str, Json]]:
    for entry in update.get("params", []) + update.get("layers", []):
        for role in ("parameters", "gradients", "updates", "activations"):
            if histogram := entry.get(role, {}).get("histogram"):
                yield f"{role}.histogram/{entry['name']}", histogram


def check_tensorboard(source: Path, updates: list[Json], folder: Path) -> tuple[int, int, int]:
    statwire("export", source, "--to", "tensorboard", "-o", folder)
    runs = EventMultiplexer(size_guidance=STORE_EVERYTHING_SIZE_GUIDANCE).AddRunsFromDirectory(str(folder))
    runs.Reload()
    (run,) = [name for name, tags in runs.Runs().items() if "score" in tags["scalars"]]

    scores = runs.Scalars(run, "score")
    assert [event.step for event in scores] == [update["iteration"] for update in updates]
    assert all(
        math.isclose(event.value, update["score"], rel_tol=1e-6) for event, update in zip(scores, updates, strict=True)
    )

    total = constant = 0
    for update in updates:
        for tag, expected in histograms_in(update):
            (found,) = [
                event.histogram_value for event in runs.Histograms(run, tag) if event.step == update["iteration"]
            ]
            assert (found.min, found.max, found.bucket) == (expected["min"], expected["max"], expected["counts"]), tag
            assert found.num == sum(expected["counts"]) and found.bucket_limit == sorted(set(found.bucket_limit)), tag
            total += 1
            constant += found.min == found.max
    print(f"{source.name}: {len(scores)} scores, {total} histograms, {constant} of them of constant tensors")
    return len(scores), total, constant


def check_csv(source: Path, updates: list[Json], path: Path) -> None:
    statwire("export", source, "--to", "csv", "--histograms", "-o", path)
    table = pandas.read_csv(path, low_memory=False)
    assert [str(table[column].dtype) for column in ("iteration", "timestamp_ms", "value")] == [
        "int64",
        "int64",
        "float64",
    ]
    scores = zip(table[table.metric == "score"].value, updates, strict=True)
    assert all(math.isclose(value, update["score"], rel_tol=1e-12) for value, update in scores)


def check_parquet(source: Path, updates: list[Json], folder: Path) -> None:
    statwire("export", source, "--to", "parquet", "-o", folder)
    expected = [histogram["counts"] for update in updates for _, histogram in histograms_in(update)]
    path = str(folder / "tensors.parquet")
    assert [list(counts) for counts in pandas.read_parquet(path).histogram.dropna()] == expected
    assert polars.read_parquet(path)["histogram"].drop_nulls().to_list() == expected
    assert [
        row[0] for row in duckdb.read_parquet(path).select("histogram").fetchall() if row[0] is not None
    ] == expected


def check(source: Path) -> tuple[int, int, int]:
    updates = updates_in(source.with_suffix(".jsonl"))
    with tempfile.TemporaryDirectory() as folder:
        check_csv(source, updates, Path(folder, "values.csv"))
        check_parquet(source, updates, Path(folder, "tables"))
        return check_tensorboard(source, updates, Path(folder, "runs"))


def check_restarts(folder: Path) -> None:
    """Both of Python's loaders show the surviving history, and follow a repeated export."""
    info = {"kind": "static_info", "software": {"environment": {"lr": "0.5", "optimiser": "adam"}}}
    steps = [(1, 9), (2, 8), (3, 7), (4, 6), (3, 5), (4, 4), (3, 5), (4, 4), (5, 3)]
    log = encode([info, *({"iteration": step, "score": score} for step, score in steps)], folder / "run.statwire")
    # From a pipe, the export learns of the restart only after it has written the abandoned steps.
    statwire("export", "-", "--to", "tensorboard", "-o", folder / "runs", stdin=log.read_bytes())
    run = str(folder / "runs/default/0")
    old, new = EventAccumulator(run), plugin_event_accumulator.EventAccumulator(run)

    def expect(points: list[tuple[int, int]]) -> None:
        assert [(event.step, event.value) for event in old.Reload().Scalars("score")] == points
        assert [(event.step, event.tensor_proto.float_val[0]) for event in new.Reload().Tensors("score")] == points

    expect([(1, 9), (2, 8), (3, 5), (4, 4), (5, 3)])
    settings = parse_session_start_info_plugin_data(new.PluginTagToContent("hparams")[SESSION_START_INFO_TAG]).hparams
    assert (settings["lr"].number_value, settings["optimiser"].string_value) == (0.5, "adam")
    statwire(
        "export", encode([{"iteration": 2, "score": 1}], log), "--to", "tensorboard", "-o", folder / "runs", "--force"
    )
    expect([(2, 1)])


scores, histograms, _ = check(ROOT / "tests/fixtures/format-1.statwire")
assert scores == 1 and histograms > 0
assert check(ROOT / "tests/fixtures/format-3.statwire") == (1, 2, 0)
with tempfile.TemporaryDirectory() as scratch:
    flat = {"name": "0_b", "parameters": {"histogram": {"min": 0.5, "max": 0.5, "counts": [9, 0, 0]}}}
    update = {"kind": "update", "iteration": 1, "score": 1.0, "params": [flat]}
    assert check(encode([update], Path(scratch, "constant.statwire"))) == (1, 1, 1)
    check_restarts(Path(scratch))
if corpus := os.environ.get("STATWIRE_CORPUS"):
    assert check(Path(corpus, "dl4j-stores/mnist-0.9.1.dl4j")) == (93, 2790, 0)
    assert check(Path(corpus, "dl4j-stores/spark-m2.1.dl4j"))[0] == 24
else:
    print("skipped the DL4J stores: STATWIRE_CORPUS is not set")
