"""The history of a run as Python reads it, and the files that other tools read."""

import json
import os
import socket
import subprocess
import sys
import time
import warnings
from pathlib import Path

import polars as pl
import pytest

import statwire


# Some stories have no evaluation.
@pytest.mark.filterwarnings("ignore:no value has a tag")
def test_read_agrees_with_the_model_of_history():
    if not (stories := os.environ.get("STATWIRE_STORIES")):
        pytest.skip("needs STATWIRE_STORIES, which the Rust tests fill")
    folders = list(Path(stories).iterdir())
    assert len(folders) >= 20
    for folder in folders:
        table = pl.DataFrame(statwire.read(folder, tag=["score", "accuracy"]))
        rows = sorted(table.select("worker_id", "iteration", "value").rows(), key=lambda row: row[0])
        assert [list(row) for row in rows] == json.loads((folder / "rows.json").read_text()), folder


def test_an_evaluation_job_hides_nothing(log):
    with statwire.Recorder(log, session_id="job", worker_id="0") as recorder:
        for step in range(100):
            recorder.log({"loss": 1.0}, step=step)
    with statwire.Recorder(log.with_name("eval"), session_id="job", worker_id="0") as recorder:
        for step in (25, 50, 75):
            recorder.log({"accuracy": 0.9}, step=step)
    counts = pl.DataFrame(statwire.read(log.parent, tag=["score", "accuracy"]))["tag"].value_counts()
    assert dict(counts.rows()) == {"score": 100, "accuracy": 3}


def test_resume_refuses_to_guess(log):
    for session in "ab":
        with statwire.Recorder(log, session_id=session) as recorder:
            recorder.log({"loss": 1.0})
    with pytest.raises(ValueError, match='"a", "b"'):
        statwire.Recorder(log, resume=True)


def test_a_listener_that_is_not_there_is_told_once_during_the_run():
    with socket.socket() as refusing, warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        refusing.bind(("127.0.0.1", 0))
        recorder = statwire.Recorder(f"tcp://127.0.0.1:{refusing.getsockname()[1]}", close_timeout=0.1)
        deadline = time.monotonic() + 60
        while not warned and time.monotonic() < deadline:
            recorder.log({"loss": 1.0})
            time.sleep(0.05)
        recorder.log({"loss": 1.0})
        assert len(warned) == 1 and "refused" in str(warned[0].message)
        with pytest.raises(OSError, match="lost"):
            recorder.close()


def test_a_page_replaces_only_a_page_unless_forced_and_never_its_input(log, tmp_path):
    statwire.Recorder(log).close()
    page, path = statwire.page(log), tmp_path / "page.html"
    for other in ("", "<!doctype html><title>mine</title>"):
        path.write_text(other)
        with pytest.raises(FileExistsError):
            page.save(path)
    page.save(path, force=True)
    page.save(path)
    assert path.read_text() == page.html
    with pytest.raises(FileExistsError, match="input"):
        page.save(log, force=True)


def test_a_page_that_cannot_be_written_leaves_the_earlier_one(log, tmp_path):
    statwire.Recorder(log).close()
    path = tmp_path / "page.html"
    statwire.page(log).save(path)
    before = path.read_bytes()
    script = """import resource, signal, statwire, sys
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
statwire.page(sys.argv[1]).save(sys.argv[2])"""
    assert b"OSError" in subprocess.run([sys.executable, "-c", script, log, path], capture_output=True).stderr
    assert path.read_bytes() == before and sorted(tmp_path.iterdir()) == [path, log]
