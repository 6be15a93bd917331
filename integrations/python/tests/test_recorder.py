import argparse
import dataclasses
import math
import multiprocessing
import os
import socket
import subprocess
import sys

import ml_dtypes
import numpy as np
import polars as pl
import pytest
import torch

import statwire
from statwire._arrays import Reduction, summarize
from statwire._watch import device as on_device

BASE = np.random.default_rng(1).normal(size=(6, 50)) * 20
TENSOR = torch.from_numpy(BASE)
INPUTS = [
    *(BASE.astype(kind) for kind in ("f2", "f4", "f8", ">f4", ml_dtypes.bfloat16, "i1", "i8", bool)),
    *(TENSOR.to(kind) for kind in (torch.float16, torch.bfloat16, torch.float32, torch.int32, torch.float8_e4m3fn)),
    *(BASE.T, BASE[::-2, ::3], np.broadcast_to(BASE[0], (3, 50)), np.float32(3), BASE.tolist()),
    *(TENSOR.bfloat16().T[::2], TENSOR.clone().requires_grad_(), TENSOR.relu().to_sparse()),
]


@pytest.mark.parametrize("values", INPUTS)
def test_any_array_gives_numpys_statistics(log, table, values):
    with statwire.Recorder(log) as recorder, recorder.step(0) as step:
        step.gradients("w", values)
    plain = values.detach().to_dense().double().numpy() if torch.is_tensor(values) else np.asarray(values).astype("f8")
    expected = (plain.size, plain.mean(), np.linalg.norm(plain.ravel()), plain.min(), (plain == 0).sum())
    assert table("tensors").select("count", "mean", "l2_norm", "min", "zeros").row(0) == pytest.approx(
        expected, rel=1e-9
    )


def test_bins_beyond_the_limit_are_capped(log, table):
    with statwire.Recorder(log, bins=2_000_000) as recorder, recorder.step(0) as step:
        step.gradients("w", BASE)
    counts = table("tensors")["histogram"][0]
    assert (len(counts), counts.sum()) == (2**20, BASE.size)


DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", [torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.int64])
def test_the_device_path_equals_the_librarys(device, kind, monkeypatch):
    monkeypatch.setattr(on_device, "_CHUNK", 64)
    edges = torch.arange(21, dtype=torch.float64) * 0.1 - 0.7
    cases = [TENSOR, TENSOR.T.relu(), TENSOR + 1e4, edges, TENSOR[::2, ::3], TENSOR[0, :1], TENSOR * 0 + 2]
    if kind.is_floating_point:
        info, odd = torch.finfo(kind), torch.tensor([math.nan, math.inf, -math.inf], dtype=torch.float64)
        cases += [torch.cat([edges, odd]), odd, TENSOR**7 * 1e-20, edges / 2 * info.max, edges * info.tiny]
    for case in cases:
        values, reduction = case.to(kind), Reduction(20, True)
        pending = on_device.reduce_on_device(values.to(device), reduction)
        counts, figures, *distributions = on_device.fetch([pending])[id(pending)].parts()
        expected = summarize(values, reduction).parts()
        assert (counts, *distributions) == (expected[0], *expected[2:])
        assert figures == pytest.approx(expected[1], rel=1e-9, abs=0, nan_ok=True)


def test_log_is_like_wandbs(log, table):
    with statwire.Recorder(log, scalars_every=2) as recorder:
        recorder.log({"loss": torch.tensor(3.0, requires_grad=True)})
        recorder.log({"loss": np.float32(2), "val": {"accuracy": 0.5}})
        recorder.log({"loss": 1}, step=10)
        recorder.log({"late": 7}, step=10)
    rows = table(tag=["score", "loss", "val/*", "late"]).select("iteration", "tag", "value").rows()
    assert rows == [
        (0, "score", 3),
        (0, "loss", 3),
        (1, "val/accuracy", 0.5),
        (10, "score", 1),
        (10, "loss", 1),
        (10, "late", 7),
    ]


def test_recording_never_stops_training(log, table):
    with statwire.Recorder(log) as recorder, pytest.warns(statwire.StatwireWarning, match="cannot record"):
        recorder.step(0).gradients("w", ["text"]).score(None).data_loading(-1).scalar("kept", 1)
        recorder.log({"note": "text"}, step=2**40)
    assert (recorder.skipped, table(tag="kept")["value"].to_list()) == (4, [1])


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_warns_and_fails_only_the_close():
    recorder = statwire.Recorder("/dev/full")
    with pytest.warns(statwire.StatwireWarning, match="No space"):
        for _ in range(3):
            recorder.log({"score": 1})
    with pytest.raises(OSError, match="lost 7 message"):
        recorder.close()


def test_a_socket_that_confirms_nothing_fails_the_close():
    with socket.create_server(("127.0.0.1", 0)) as server:
        recorder = statwire.Recorder(f"tcp://127.0.0.1:{server.getsockname()[1]}")
        recorder.log({"score": 0.5})
        with pytest.raises(OSError, match="lost 5 message"):
            recorder.close()


def test_a_deleted_log_warns_and_keeps_the_settings(log, table):
    recorder = statwire.Recorder(log, settings=argparse.Namespace(lr=0.1))
    recorder.log({"loss": 1})
    log.unlink()
    with pytest.warns(statwire.StatwireWarning, match="was deleted"):
        recorder.log({"loss": 2})
    with pytest.raises(OSError, match="was deleted"):
        recorder.close()
    assert table("runs").select("settings", "missing").row(0) == ({"lr": "0.1"}, 2)


def test_settings_may_be_a_dataclass_and_may_change(log, table):
    inner = dataclasses.make_dataclass("Inner", ["beta"])(0.9)
    with statwire.Recorder(log, settings=dataclasses.make_dataclass("Outer", ["lr", "adam"])(1, inner)) as recorder:
        recorder.update_settings({"lr": 2})
    assert table("runs")["settings"][0] == {"adam/beta": "0.9", "lr": "2"}


def run(log, script):
    start = "import os, signal, sys, statwire\nrecorder = statwire.Recorder(sys.argv[1])\n"
    subprocess.run([sys.executable, "-c", start + script, log], capture_output=True)


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("", "finished"),
        ("with recorder: sys.exit()", "finished"),
        ("if not os.fork(): sys.exit()\nos.wait()", "finished"),
        ("1 / 0", "unfinished"),
        ("sys.exit(1)", "unfinished"),
        ("raise SystemExit(1)", "unfinished"),
        ("recorder.abandon()", "unfinished"),
        ("with recorder: raise KeyboardInterrupt", "unfinished"),
    ],
)
def test_any_end_closes_the_log_and_only_a_known_one_is_finished(log, table, ending, status):
    run(log, f"recorder.step(1).score(0.5)\n{ending}")
    assert [update["score"] for update in statwire.messages(log, kind="update")] == [0.5]
    assert table("runs")["status"].to_list() == [status]


@pytest.mark.parametrize("opening", ["", "recorder.step(3)\n"])
def test_a_figure_is_stored_when_log_returns(log, table, opening):
    calls = "recorder.log({'lr': 1}, step=3)\nrecorder.log({'loss': 2}, step=3)\nrecorder.log({'val': 3})\n"
    run(log, opening + calls + "os.kill(os.getpid(), signal.SIGKILL)")
    assert table(tag=["lr", "score", "val"]).select("iteration", "value").rows() == [(3, 1), (3, 2), (3, 3)]


def test_a_forked_child_is_a_worker_of_the_same_run(log, table):
    child = "if not os.fork():\n recorder.log({'loss': 9}, step=0); os._exit(0)\nos.wait()\n"
    run(log, f"recorder.log({{'loss': 1}}, step=5)\n{child}recorder.log({{'loss': 2}}, step=6)")
    scores = table(tag="score")
    assert (scores["value"].to_list(), scores["session_id"].n_unique(), scores["worker_id"].n_unique()) == (
        [1, 9, 2],
        1,
        2,
    )


def test_counters_that_go_back_hide_nothing_until_rewind(log, table):
    with statwire.Recorder(log) as recorder:
        for epoch in range(3):
            for step in range(20):
                recorder.log({"loss": epoch}, step=step)
            recorder.log({"train_loss": 9}, step=epoch)
            recorder.log({"val/loss": 1})
            recorder.log({"val/accuracy": 1})
        assert [len(table(tag=tag)) for tag in ("score", "train_loss", "val/*")] == [60, 3, 6]
        recorder.rewind(10)
        recorder.log({"loss": 7})
    assert table(tag="score").select("iteration", "value").rows()[-2:] == [(9, 2), (10, 7)]
    assert len(table(tag="score")) == 51


def test_a_run_keeps_one_score_and_an_evaluation_is_no_restart(log, table):
    with statwire.Recorder(log) as recorder:
        for step in range(5):
            recorder.log({"loss": step, "epoch": 0}, step=step)
        recorder.log({"train_loss": 9, "score": 8}, step=4)
    with statwire.Recorder(log, resume=True) as recorder:
        recorder.log({"train_loss": 9, "val": 1}, step=2)
    with statwire.Recorder(log, resume=True) as recorder:
        recorder.log({"loss": 5, "epoch": 1}, step=0)
    with statwire.Recorder(log, score="mine") as recorder:
        recorder.log({"loss": 9, "mine": 6})
    assert table(tag="score")["value"].to_list() == [0, 1, 2, 3, 4, 5, 6]
    assert table(tag=["val", "scalar/score"])["value"].to_list() == [8, 1]


def test_further_calls_and_a_second_counter_cost_no_score(log, table):
    with statwire.Recorder(log) as recorder:
        for step in range(20):
            recorder.log({"lr": 0.1}, step=step)
            recorder.log({"loss": 1.0}, step=step)
            if step % 10 == 9:
                recorder.log({"val": 2.0}, step=step // 10)
                recorder.log({"test": 3.0})
    assert table(tag="score")["iteration"].to_list() == list(range(20))
    assert table(tag="val")["iteration"].to_list() == [0, 1]


def test_an_evaluation_in_another_file_hides_nothing(log):
    ids = {"session_id": "run", "worker_id": "0"}
    with statwire.Recorder(log, **ids) as recorder:
        for step in range(5):
            recorder.log({"loss": 1.0}, step=step)
    with statwire.Recorder(log.with_name("evaluation"), **ids) as recorder:
        recorder.log({"val": 0.9})
        recorder.log({"test": 0.8})
    assert pl.DataFrame(statwire.read(log.parent, tag=["score", "val", "test"])).height == 7


@pytest.mark.parametrize("is_numbered", [False, True])
def test_a_run_without_a_score_has_all_its_steps(log, table, is_numbered):
    with statwire.Recorder(log) as recorder:
        for step in range(4):
            recorder.log({"mse": 1.0}, step=step if is_numbered else None)
    assert (table(tag="mse")["iteration"].to_list(), table("runs")["steps"].to_list()) == ([0, 1, 2, 3], [4])


def test_resuming_carries_on_the_worker_and_the_key_of_the_score(log, table):
    with statwire.Recorder(log, session_id="run", worker_id="trainer", score="mse") as recorder:
        recorder.log({"mse": 3.0}, step=0)
    with statwire.Recorder(log, session_id="run", worker_id="evaluator") as recorder:
        recorder.log({"accuracy": 0.5}, step=0)
    with statwire.Recorder(log, resume=True) as recorder:
        recorder.log({"mse": 2.0})
    assert table(tag="score").select("worker_id", "iteration", "value").rows() == [("trainer", 0, 3), ("trainer", 1, 2)]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(("code", "status"), [(None, "finished"), (1, "unfinished")])
def test_a_child_that_returns_has_finished(log, table, code, status):
    def work():
        recorder.log({"loss": 1.0})
        if code:
            sys.exit(code)

    with statwire.Recorder(log, worker_id="parent") as recorder:
        (child := multiprocessing.get_context("fork").Process(target=work)).start()
        child.join()
    assert table("runs").filter(pl.col("worker_id") != "parent")["status"].to_list() == [status]
