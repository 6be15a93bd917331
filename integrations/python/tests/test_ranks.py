"""Two gloo ranks on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import torch

import statwire

shards = pytest.mark.skipif(torch.__version__ < "2.9", reason="FSDP2 may need a GPU")


@pytest.fixture(scope="module")
def launched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = ["--master-addr", "127.0.0.1", "--master-port", str(probe.getsockname()[1])]
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", *address]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    script = Path(__file__).with_name("ranks.py")
    done = subprocess.run([*command, script, folder], env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return folder, done.stderr


@pytest.mark.parametrize("name", ["ddp-True", "ddp-False", pytest.param("fsdp-True", marks=shards)])
def test_each_tensor_appears_once_and_whole(launched, name):
    log, expected = launched[0] / f"{name}.statwire", json.loads((launched[0] / f"{name}.json").read_text())
    runs = pl.DataFrame(statwire.read(log, "runs"))
    assert (runs["session_id"].n_unique(), len(runs)) == (1, 2 if name.endswith("True") else 1)
    tensors = pl.DataFrame(statwire.read(log, "tensors", iterations=(10, None)))
    assert tensors.group_by("iteration").len().sort("iteration").rows() == [(10, 15), (20, 15)]
    for step in (10, 20):
        found = {f"{it['name']} {it['role']}": it["l2_norm"] for it in tensors.filter(iteration=step).to_dicts()}
        assert {key: found[key] for key in expected[str(step)]} == pytest.approx(expected[str(step)], rel=1e-6)


@shards
def test_one_rank_alone_shows_no_shard_and_says_so(launched):
    tensors = pl.DataFrame(statwire.read(launched[0] / "fsdp-False.statwire", "tensors"))
    assert tensors["role"].unique().to_list() == ["activations"]
    assert launched[1].count("StatwireWarning:") == launched[1].count("leaves out sharded tensors") == 1
