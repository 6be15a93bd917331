"""The live page, in a real browser, through the command that the wheel installs."""

import math
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from browsing import captions, drag, press, runs
from playwright.sync_api import expect
from training import mlp, train

import statwire


@pytest.fixture
def serve(tmp_path):
    """Starts a server, after stopping any earlier one, and gives its URL."""
    servers = []

    def stop():
        for server in servers:
            server.send_signal(signal.SIGINT)
            assert server.wait(10) == -signal.SIGINT

    def start(port=0):
        stop()
        line = [Path(sys.executable).with_name("statwire"), "serve", tmp_path, "--port", str(port)]
        # A shell's background job ignores Ctrl-C, and so would its children.
        heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        servers.append(subprocess.Popen(line, stdout=subprocess.PIPE, text=True, preexec_fn=heed))
        return servers[-1].stdout.readline().strip()

    yield start
    stop()


def go_on(recorder, steps, loss=float):
    for step in steps:
        recorder.log({"loss": loss(step)}, step=step)


def await_steps(tab, count):
    expect(tab.locator("#ranking tbody tr", has_text="first").locator("td").nth(3)).to_have_text(str(count))


def test_it_follows_an_empty_folder_through_growth_rotation_and_restarts(tmp_path, tab, serve):
    tab.goto(url := serve())
    assert tab.inner_text("#findings p") == "No steps yet."
    recorder = statwire.Recorder(log := tmp_path / "first.statwire")
    go_on(recorder, range(101), lambda step: 200 - step)
    await_steps(tab, 101)
    drag(tab, "loss", 0.2, 0.4)
    tab.get_by_role("button", name="first").click()

    log.rename(tmp_path / "first.statwire.1")
    go_on(recorder, range(101, 120), lambda step: 200 - step)
    await_steps(tab, 120)
    with statwire.Recorder(tmp_path / "second.statwire") as other:
        go_on(other, range(30), lambda step: math.nan if step > 24 else 1)
    expect(tab.locator("#findings")).to_contain_text("NaN or infinity from step 25")
    assert runs(tab) == ["first", "second"] and tab.inner_text("#zoom") == "steps 20 to 40"
    assert tab.get_by_role("button", name="first").get_attribute("aria-pressed") == "true"
    assert press(tab, "loss", "End") == "first\nstep 40: 160"

    recorder.abandon()
    with statwire.Recorder(log, session_id=recorder.session_id) as resumed:
        go_on(resumed, range(30, 50), lambda _: 7)
        await_steps(tab, 50)
        serve(url.rpartition(":")[2])
        go_on(resumed, range(50, 60), lambda _: 7)
    await_steps(tab, 60)
    tab.get_by_label("Show second").uncheck()
    assert press(tab, "loss", "End") == "first\nstep 40: 7"


def test_a_zoom_has_every_step(log, tab, serve):
    with statwire.Recorder(log) as recorder:
        go_on(recorder, range(20_000), lambda step: step % 100)
    tab.goto(serve() + "#zoom=5003_5050")
    expect(tab.locator("#zoom")).to_have_text("steps 5003 to 5050")
    tips = [press(tab, "loss", key) for key in ["Home", *["ArrowRight"] * 5]]
    assert tips == [f"step {step}: {step % 100}" for step in range(5003, 5009)]


def test_the_tensors_of_the_chosen_run_are_fetched(log, tab, serve):
    train(log, mlp, steps=20, name="a", watching={"name": "a"})
    train(log, mlp, steps=20, name="b", watching={"name": "b"})
    tab.goto(serve())
    expect(tab.locator("#layer")).to_have_value("a.flat")
    tab.select_option("#model", label="b")
    expect(tab.locator("#layer")).to_have_value("b.flat")
    assert captions(tab, "#spreads") == ["b.flat: activations"]
