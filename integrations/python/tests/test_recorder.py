import math
import os
import socket
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
import torch

import statwire
from statwire._arrays import Reduction, summarize
from statwire._device import summarize_on_device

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
    monkeypatch.setattr(statwire._device, "_CHUNK", 64)
    edges = torch.arange(21, dtype=torch.float64) * 0.1 - 0.7
    cases = [TENSOR, TENSOR.T.relu(), TENSOR + 1e4, edges, TENSOR[:0], TENSOR[0, :1], TENSOR * 0 + 2]
    if kind.is_floating_point:
        info, odd = torch.finfo(kind), torch.tensor([math.nan, math.inf, -math.inf], dtype=torch.float64)
        cases += [torch.cat([edges, odd]), odd, TENSOR**7 * 1e-20, edges / 2 * info.max, edges * info.tiny]
    for case in cases:
        values, reduction = case.to(kind), Reduction(20, True)
        counts, figures, *distributions = summarize_on_device(values.to(device), reduction).parts()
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


def test_a_socket_gets_the_run(log, table):
    with socket.create_server(("127.0.0.1", 0)) as server:
        recorder = statwire.Recorder(f"tcp://127.0.0.1:{server.getsockname()[1]}")
        recorder.log({"score": 0.5})
        with pytest.warns(statwire.StatwireWarning, match="unconfirmed"):
            recorder.close()
        with server.accept()[0] as peer, peer.makefile("rb") as stream:
            log.write_bytes(stream.read())
    assert table(tag="score")["value"].to_list() == [0.5]


FORK = "if not os.fork():\n recorder.log({'score': 9}, step=9); recorder.close(); del recorder; sys.exit()\nos.wait()"


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("", "finished"),
        ("1 / 0", "unfinished"),
        ("with recorder: raise KeyboardInterrupt", "unfinished"),
        pytest.param(FORK, "finished", marks=pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")),
    ],
)
def test_any_end_closes_the_log_and_a_fork_leaves_it_alone(log, table, ending, status):
    script = (
        f"import os, sys, statwire\nrecorder = statwire.Recorder(sys.argv[1])\nrecorder.step(1).score(0.5)\n{ending}"
    )
    subprocess.run([sys.executable, "-c", script, log], capture_output=True)
    assert [update["score"] for update in statwire.messages(log, kind="update")] == [0.5]
    assert table("runs")["status"].to_list() == [status]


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
