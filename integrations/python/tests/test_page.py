"""The page as a file, in a real browser."""

import html
import json
import math
import subprocess
import sys

import pytest
import torch
from browsing import canvas_of, captions, drag, hover, marked, pixels, press, runs
from training import adam, mlp, switch, train

import statwire

HOSTILE = "</script><script>console.error('ran')</script><img src=x onerror=console.error(1)>&amp;{{ 7*7 }}"


@pytest.fixture
def show(tab, tmp_path):
    """Opens a page. At the end of the test, it must have caused no message and no request."""
    complaints, path = [], tmp_path / "run.html"
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("request", lambda request: request.url == path.as_uri() or complaints.append(request.url))

    def open_page(page):
        page.save(path)
        tab.goto(path.as_uri())
        return tab

    yield open_page
    assert complaints == []


def command(*arguments, **options):
    line = [sys.executable, "-m", "statwire", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=True, **options).stdout


def exported(*arguments):
    return statwire.Page(command("export", *arguments, "--to", "html", "-o", "-"))


def record(log, figures, steps=100, **options):
    with statwire.Recorder(log, **options) as recorder:
        for step in range(steps):
            recorder.log(figures(step), step=step)


def kill(model, _):
    model.mid.bias.fill_(-100)


def test_a_finding_leads_to_its_layer_and_a_row_chooses_one(log, show):
    train(log, mlp, at={45: kill}, settings={"lr": 0.003}, summaries_every=10)
    tab = show(statwire.page(log))
    assert len(captions(tab, "#maps")) == 4 and "lr\t0.003" in tab.inner_text("#settings")
    assert captions(tab, "#scalars") == ["loss", "gradient norm", "learning rate", "batches per second", "memory"]
    assert press(tab, "learning rate", "End") == "step 110: 0.003"
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390

    tab.select_option("#layer", "first")
    assert captions(tab, "#spreads")[:2] == ["first.weight: values", "first.weight: gradients"]
    tab.get_by_text("Dead layer from step 50: act2").click()
    assert captions(tab, "#spreads") == ["act2: activations"]
    assert tab.locator("figure", has_text="Zeros").bounding_box()["y"] == pytest.approx(100, abs=20)
    assert hover(tab, "Zeros", 0.99, 0.58) == "act2\nstep 110: 100%"
    canvas_of(tab, "Zeros").click(position={"x": 200, "y": 34 + 16 * 6.5})
    assert tab.input_value("#layer") == "head"

    assert press(tab, "Gradient size", "End") == "first.weight\nstep 110: 0"
    assert pixels(tab, "Gradient size", *marked(tab, "Gradient size")) == [[0xE8, 0xA0, 0xD0, 255]]


def test_infinities_and_nan_are_marked_where_they_are(log, show):
    train(log, mlp, at={40: switch(lambda x: (x + 1) / 0)}, summaries_every=10)
    tab = show(statwire.page(log))
    tab.get_by_text("NaN or infinity from step 40: switch").click()
    assert press(tab, "Activation size", "Home", *["ArrowDown"] * 5, *["ArrowRight"] * 4) == (
        "switch\nstep 40: NaN or infinite"
    )
    assert hover(tab, "switch: activations", 0.9, 0.5) == "step 100\nhas NaN or infinite values"
    assert hover(tab, "loss", 0.8, 0.7).endswith(": NaN")


def test_a_line_has_a_gap_at_nan_and_a_log_scale_survives_zero(log, show):
    record(log, lambda step: {"loss": math.nan if 40 <= step < 60 else 1.0, "error": 10 ** (-step / 10) * (step != 70)})
    tab = show(statwire.page(log))
    assert hover(tab, "loss", 50 / 99, 0.45) == "step 50: NaN"
    assert [any(it[2] - it[0] > 100 for it in pixels(tab, "loss", x, 30, 1, 140)) for x in (100, 197)] == [True, False]
    assert tab.locator("figure", has_text="error").get_by_label("log").is_checked()
    assert hover(tab, "error", 70 / 99, 0.84) == "step 70: 0"


def test_a_long_run_keeps_its_spike_its_nan_and_its_end(log, show):
    record(log, lambda it: {"loss": {7_501: 9.0, 22_503: math.nan}.get(it, 1 + math.sin(it) / 10)}, 30_000)
    tab = show(page := statwire.page(log))
    assert len(page.html) < 600_000
    assert hover(tab, "loss", 0.25, 0.05) == "step 7501: 9"
    assert hover(tab, "loss", 0.75, 0.05) == "step 22503: NaN"
    assert press(tab, "loss", "End") == f"step 29999: {1 + math.sin(29_999) / 10:.4g}"


def test_a_figure_that_rises_late_stays_within_its_chart(log, show):
    for name in "ab":
        record(log, lambda step: {"loss": 1.0, "accuracy": 0.9 if step > 70 else 1e-4}, name=name)
    tab = show(statwire.page(log))
    press(tab, "accuracy", "End")
    assert not any(it[3] for it in pixels(tab, "accuracy", 330, 2, 40, 7)) and marked(tab, "accuracy")[1] == 12


def test_a_score_for_each_epoch_lies_among_the_batches(log, show):
    model = mlp()
    with statwire.Recorder(log, summaries_every=10) as recorder:
        statwire.torch.watch(model, optimizer := adam()(model), recorder)
        for step in range(100):
            model(torch.randn(2, 64)).sum().backward(), optimizer.step(), optimizer.zero_grad()
            step % 25 < 24 or recorder.log({"loss": 1.0}, step=step // 25)
    tab = show(statwire.page(log))
    drag(tab, "gradient norm", 0, 1)
    assert tab.inner_text("#zoom") == "steps 0 to 90"
    assert press(tab, "loss", "End") == "step 2: 1"


def test_a_zoom_is_shared_refits_and_lives_in_the_url(log, show):
    record(log, lambda step: {"train/loss": 100 - step, "accuracy": step, "val/loss": 50}, 101)
    tab = show(statwire.page(log))
    assert captions(tab, "#scalars")[:2] == ["train/loss, val/loss", "accuracy"]
    drag(tab, "train/loss", 0.2, 0.4)
    for _ in range(2):
        assert tab.inner_text("#zoom") == "steps 20 to 40"
        assert press(tab, "accuracy", "End") == "step 40: 40"
        assert marked(tab, "accuracy")[1] == 12
        tab.reload()
    tab.go_back()
    assert press(tab, "accuracy", "End") == "step 100: 100"
    press(tab, "accuracy", "+")
    assert tab.inner_text("#zoom") == "steps 50 to 100"
    tab.get_by_text("Reset zoom").click()
    assert tab.inner_text("#zoom") == ""

    tab.get_by_label("Smoothing").first.fill("0.5")
    assert press(tab, "accuracy", "Home", "ArrowRight") == "step 1: 1\nsmoothed: 0.6667"


def test_runs_are_sorted_filtered_hidden_and_highlighted(log, show):
    stem = "a-very-long-name-of-a-sweep-that-all-of-its-runs-share-from-the-start-"
    for index, rate in enumerate([0.1, 1e-5, 0.02]):
        settings = {"lr": rate} | {f"setting{it}": index for it in range(12)}
        figures = lambda step: {"loss": index + 1 / (step + 1), "val/acc": index - abs(step - 30)}  # noqa: B023, E731
        record(log, figures, name=f"{stem}{index}", settings=settings)
    tab = show(exported(log, "--by", "val/acc", "--best"))
    order = lambda: "".join(it.removeprefix(stem) for it in runs(tab))  # noqa: E731
    assert order() == "210" and "best val/acc, highest first" in tab.inner_text("#ranking h2")
    assert tab.locator("#ranking tbody button").evaluate_all("all => all.every(it => it.scrollWidth <= it.clientWidth)")
    table = dict(
        zip(tab.locator("thead th").all_text_contents(), tab.locator("tbody td").all_text_contents(), strict=False)
    )
    assert (table["best val/acc"], table["last loss"], table["setting11"]) == ("2.000at 30", "2.010at 99", "2")
    for expected in ("120", "021", "210"):
        tab.get_by_role("button", name="lr").click()
        assert order() == expected

    tab.get_by_label(f"Show {stem}0").uncheck()
    assert hover(tab, "loss", 1, 0.83) == f"{stem}1\nstep 99: 1.01"
    tab.get_by_label("Filter").press_sequentially("lr=0.02")
    assert order() == "2" and hover(tab, "loss", 1, 0.83) == f"{stem}2\nstep 99: 2.01"
    tab.go_back()
    assert order() == "210" and not tab.get_by_label(f"Show {stem}0").is_checked()
    assert hover(tab, "loss", 0.5, 0.83).startswith(f"{stem}1")
    x, y = marked(tab, "loss")
    for expected in (True, False):
        assert any(it[3] > 128 and it[0] > 200 > it[2] for it in pixels(tab, "loss", x, y - 2, 1, 5)) == expected
        tab.get_by_role("button", name=f"{stem}2").click()


def test_menus_and_charts_agree_after_back_and_forward(log, show):
    train(log, mlp, name="healthy", summaries_every=10)
    train(log, mlp, name="dead", at={45: kill}, summaries_every=10)
    tab = show(statwire.page(log))

    def seen():
        zeros = hover(tab, "Zeros", 0.99, 0.58)
        return tab.locator("#model option:checked").text_content(), zeros.endswith("100%")

    assert seen() == ("healthy", False)
    tab.get_by_text("Dead layer from step 50").click()
    for move, expected in [
        (tab.reload, ("dead", True)),
        (tab.go_back, ("healthy", False)),
        (tab.go_forward, ("dead", True)),
    ]:
        move()
        assert seen() == expected


def test_a_page_says_what_it_lacks(log, show):
    record(log, lambda _: {"loss": 1.0}, name="baseline")
    assert show(statwire.page(log)).inner_text("#findings p") == "None."
    tab = show(statwire.page(log, iterations=(10, 20)))
    assert tab.inner_text("#notes") == "This page is partial. A filter keeps only the steps 10 to 20."
    assert "None" not in tab.inner_text("#findings")
    tab = show(exported(log, "--session", "basline"))
    assert "`basline`; the nearest: `baseline`" in tab.inner_text("#notes")
    assert "no steps" in tab.inner_text("#findings") and not tab.is_visible("#scalars")
    log.write_bytes(log.read_bytes()[:-7])
    assert "partial. A log is cut off" in show(statwire.page(log)).inner_text("#notes")


def test_a_sweep_is_ranked_and_its_text_stays_text(log, show):
    for name, rate in [("slow", 1e-5), (HOSTILE, 3e-3)]:
        train(log, mlp, adam(rate), steps=30, name=name, settings={HOSTILE: name})
    with statwire.Recorder(log, session_id="odd") as recorder, recorder.step(0) as step:
        step.score(9.0).scalar(HOSTILE, math.inf).activations(HOSTILE, [math.nan, 1.0])
    tab = show(statwire.page(log))
    assert runs(tab) == [HOSTILE, "slow", "odd"]
    assert HOSTILE in captions(tab, "#scalars")
    tab.select_option("#model", label="odd")
    assert tab.input_value("#layer") == HOSTILE
    assert tab.locator("img").count() == 0
    assert show(statwire.page(log, session=HOSTILE)).title() == f"{HOSTILE} · statwire"


def test_the_theme_follows_the_system(log, show):
    record(log, lambda _: {"loss": 1.0})
    tab = show(statwire.page(log))
    for scheme, paper in [("dark", "rgb(20, 23, 28)"), ("light", "rgb(255, 255, 255)")]:
        tab.emulate_media(color_scheme=scheme)
        assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == paper


def test_a_dl4j_graph_has_its_updater_and_its_order(log, show):
    updater = {"@class": "org.nd4j.linalg.learning.config.Adam", "learningRate": 0.002}
    layer = {"layerConf": {"layer": {"@class": "org.deeplearning4j.nn.conf.layers.DenseLayer", "iupdater": updater}}}
    inputs = {"a": ["m"], "m": ["z"], "z": ["in"]}
    config = {"vertices": dict.fromkeys(inputs, layer), "vertexInputs": inputs, "networkOutputs": ["a"]}
    model = {"class": "", "config_json": json.dumps(config), "param_names": [], "layer_count": 3, "param_count": 0}
    layers = [{"name": it, "activations": {"mean_magnitude": 1}} for it in inputs]
    messages = [{"kind": "static_info", "model": model}, {"score": 1, "layers": layers}]
    command("encode", "-", "-o", log, input=json.dumps(messages))
    tab = show(statwire.page(log))
    assert tab.locator("#layer option").all_text_contents() == ["z", "m", "a"]
    assert "learning_rate\t0.002\nupdater\tAdam" in tab.inner_text("#settings")


def test_a_real_dl4j_run_has_its_updater_and_its_layers(mnist, show):
    settings = show(statwire.page(mnist)).inner_text("#settings")
    for expected in ("learning_rate\t0.01", "updater\tNesterovs", "layers\t0 (convolution), 1 (subsampling)"):
        assert expected in settings


def test_a_notebook_shows_it_in_a_frame(log, show):
    train(log, mlp, steps=20)
    page = statwire.page(log)
    assert page.html in html.unescape(page._repr_html_())
    outer = statwire.Page("<!doctype html><link rel=icon href=data:,>" + page._repr_html_())
    frame = show(outer).frame_locator("iframe")
    frame.locator("#layer").select_option("act1")
    assert captions(frame, "#spreads") == ["act1: activations"]


def test_a_page_does_not_replace_a_log(log):
    statwire.Recorder(log).close()
    with pytest.raises(FileExistsError):
        statwire.page(log).save(log)
