import json
import math
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import statwire

FIXTURE = Path(__file__).parents[3] / "tests/fixtures/format-2.statwire"


def through_duckdb(table):
    result = duckdb.sql(
        "select * exclude (timestamp) from source", connection=duckdb.connect().register("source", table)
    )
    return [dict(zip(result.columns, row, strict=True)) for row in result.fetchall()]


def through_spark(path, table):
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    spark = (
        builder.config("spark.driver.bindAddress", "127.0.0.1").config("spark.driver.host", "127.0.0.1").getOrCreate()
    )
    spark.dataSource.register(statwire.spark.StatwireDataSource)
    reader = spark.read.format("statwire").option("table", table)
    assert reader.load([str(path), str(FIXTURE)]).rdd.getNumPartitions() == len({path, FIXTURE})
    return [row.asDict() for row in reader.load(str(path)).collect()]


LIBRARIES = [
    pytest.param(lambda *args: pd.DataFrame.from_arrow(statwire.read(*args)).to_dict("records"), id="pandas"),
    pytest.param(lambda *args: pl.DataFrame(statwire.read(*args)).to_dicts(), id="polars"),
    pytest.param(lambda *args: through_duckdb(statwire.read(*args)), id="duckdb"),
    pytest.param(through_spark, id="spark", marks=pytest.mark.spark),
]


@pytest.mark.parametrize("rows", LIBRARIES)
def test_a_dl4j_store_gives_the_values_of_its_json(mnist, rows):
    lines = map(json.loads, mnist.with_suffix(".jsonl").read_text().splitlines())
    updates = [line for line in lines if line["kind"] == "update"]
    scores = [(row["iteration"], row["value"]) for row in rows(mnist, "scalars") if row["tag"] == "score"]
    assert scores == [(update["iteration"], update["score"]) for update in updates]

    expected = {
        (update["iteration"], entry["name"], role): stats
        for update in updates
        for entry in update["params"] + update["layers"]
        for role, stats in entry.items()
        if isinstance(stats, dict)
    }
    tensors = rows(mnist, "tensors")
    assert len(tensors) == len(expected) == 2790
    for row in tensors:
        stats = expected[row["iteration"], row["name"], row["role"]]
        histogram = stats["histogram"]
        assert [row[key] for key in ("mean", "stdev", "mean_magnitude")] == [
            stats[key] for key in ("mean", "stdev", "mean_magnitude")
        ]
        assert (list(row["histogram"]), row["min"], row["count"]) == (
            histogram["counts"],
            histogram["min"],
            sum(histogram["counts"]),
        )


@pytest.mark.parametrize("rows", LIBRARIES)
def test_every_table_has_rows(rows):
    for name in ("scalars", "tensors", "ops", "layers", "signals", "transfers"):
        assert rows(FIXTURE, name), name


def test_names_are_dictionaries_times_are_timestamps_and_nan_is_not_null(log, table):
    with statwire.Recorder(log, settings={"lr": 0.1}) as recorder:
        recorder.step(0).score(math.nan).gradients("w", [math.nan]).gradients("NaN", [3.0, -4.0])
    scalars, tensors = table(tag="score"), table("tensors").sort("count")
    assert (scalars.schema["tag"], scalars.schema["timestamp"]) == (pl.Categorical(), pl.Datetime("ms", "UTC"))
    assert scalars["value"].is_nan().to_list() == [True]
    assert str(tensors.select("mean", "nan", "l2_norm").rows()) == "[(None, 1, nan), (-0.5, 0, 5.0)]"
    assert tensors.select("first_exponent", "positive", "negative").row(1) == (1, [1, 0], [0, 1])
    (run,) = pd.DataFrame.from_arrow(statwire.read(log, "runs")).to_dict("records")
    assert (run["status"], dict(run["settings"])) == ("diverged", {"lr": "0.1"})
    (update,) = statwire.messages(log, kind="update")
    assert math.isnan(update["score"]) and update["params"][1]["name"] == "NaN"


def test_a_resumed_run_pivots_and_keeps_its_abandoned_steps_on_request(log, table):
    for steps in (range(5), range(3, 6)):
        with statwire.Recorder(log, resume=True) as recorder:
            for step in steps:
                recorder.log({"loss": steps.start}, step=step)
    assert table().pivot("tag", index="iteration", values="value")["loss"].to_list() == [0, 0, 0, 3, 3, 3]
    assert table(tag="loss", abandoned=True)["attempt"].to_list() == [0] * 5 + [1] * 3
    assert table(tag="lo*", iterations=(4, None))["iteration"].to_list() == [4, 5]
    assert pl.DataFrame(statwire.read(log.parent, "runs"))["last_iteration"].to_list() == [4, 5]


def test_pyarrow_groups_a_long_table_by_name(log):
    for session in "za":
        with statwire.Recorder(log, session_id=session) as recorder:
            for _ in range(15_000):
                recorder.log({"loss": 1, session: 2})
    table = pa.table(statwire.read(log))
    assert table["tag"].num_chunks > 1
    counts = table.group_by(["session_id", "tag"]).aggregate([("value", "count")]).to_pylist()
    assert {"session_id": "a", "tag": "a", "value_count": 15_000} in counts


def test_a_table_keeps_its_files_after_a_change_of_folder(log, monkeypatch):
    log.write_bytes(FIXTURE.read_bytes())
    monkeypatch.chdir(log.parent)
    table = statwire.read(log.name)
    monkeypatch.chdir(FIXTURE.parent)
    assert pl.DataFrame(table).equals(pl.DataFrame(statwire.read(FIXTURE)))


def test_spark_keeps_the_files_of_a_worker_in_one_partition(log):
    for name, session, steps in (("b", "s", range(10)), ("a", "s", range(5, 8)), ("c", "other", range(3))):
        with statwire.Recorder(log.with_stem(name), session_id=session, worker_id="0") as recorder:
            for step in steps:
                recorder.log({"loss": steps.start}, step=step)
    reader = statwire.spark.StatwireDataSource({"path": str(log.parent), "tag": "score"}).reader(None)
    values = [[it for batch in reader.read(part) for it in batch["value"].to_pylist()] for part in reader.partitions()]
    assert values == [[0] * 5 + [5] * 3, [0] * 3]


def test_damage_warns_and_a_wrong_file_raises(log, table):
    with statwire.Recorder(log) as recorder:
        for _ in range(100):
            recorder.log({"score": 1})
    content = bytearray(log.read_bytes())
    content[len(content) // 2] ^= 1
    log.write_bytes(content)
    with pytest.warns(statwire.StatwireWarning, match="damaged"):
        assert len(table(tag="score")) == 99
    with pytest.warns(statwire.StatwireWarning, match="damaged"):
        assert len(list(statwire.messages(log, kind="update"))) == 99

    with pytest.raises(ValueError, match="there is no table"):
        table("losses")
    with pytest.raises(FileNotFoundError, match="missing"):
        statwire.read([FIXTURE, log.with_name("missing")])
    log.write_text('{"iteration": 1}\n')
    with pytest.raises(ValueError, match="run.statwire.*JSON"):
        table()
    log.with_name("good.statwire").write_bytes(FIXTURE.read_bytes())
    with pytest.warns(statwire.StatwireWarning, match="JSON"):
        assert len(pl.DataFrame(statwire.read(log.parent))) > 0
