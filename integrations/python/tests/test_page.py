"""The page, in a real browser."""

import html
import math
import shutil

import pytest
from training import adam, mlp, train

import statwire

HOSTILE = "</script><script>console.error('ran')</script><img src=x onerror=console.error(1)>&amp;{{ 7*7 }}"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML. At the end of the test, it must have caused no error and no request."""
    complaints, path = [], tmp_path / "run.html"
    tab = browser.new_page(viewport={"width": 375, "height": 700})
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(error))
    tab.on("request", lambda request: request.url == path.as_uri() or complaints.append(request.url))

    def open_page(page):
        page.save(path)
        tab.goto(path.as_uri())
        return tab

    yield open_page
    tab.close()
    assert complaints == []


def captions(tab, part):
    return tab.locator(f"{part} figcaption bdi").all_text_contents()


def hover(tab, chart, across, down):
    canvas = tab.locator("figure", has_text=chart).locator("canvas")
    box = canvas.bounding_box()
    canvas.hover(position={"x": box["width"] * across, "y": box["height"] * down})
    return canvas, tab.locator("#tip").text_content()


def test_a_finding_leads_to_its_layer_and_a_row_chooses_one(log, show):
    train(log, mlp, at={45: lambda model, _: model.mid.bias.fill_(-100)}, settings={"lr": 0.003})
    tab = show(statwire.page(log))
    assert len(captions(tab, "#maps")) == 4 and "lr\t0.003" in tab.inner_text("#settings")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375

    tab.select_option("#layer", "first")
    assert captions(tab, "#spreads")[:2] == ["first.weight: values", "first.weight: gradients"]
    tab.get_by_text("Dead layer from step 50: act2").click()
    assert captions(tab, "#spreads") == ["act2: activations"]
    assert tab.locator("figure", has_text="Zeros").bounding_box()["y"] == pytest.approx(0, abs=1)
    canvas, tip = hover(tab, "Zeros", 0.94, 0.58)
    assert tip == "act2\nstep 110: 100%"
    canvas.click(position={"x": 200, "y": 34 + 16 * 6.5})
    assert tab.input_value("#layer") == "head"


def test_a_long_run_keeps_its_spike_and_its_nan(log, show):
    with statwire.Recorder(log) as recorder:
        for step in range(30_000):
            recorder.log({"loss": {7_501: 9.0, 22_503: math.nan}.get(step, 1 + math.sin(step) / 10)}, step=step)
    tab = show(page := statwire.page(log))
    assert len(page.html) < 600_000
    assert hover(tab, "Score", 0.36, 0.05)[1] == "step 7501: 9"
    assert hover(tab, "Score", 0.76, 0.05)[1] == "step 22503: NaN"


def test_a_sweep_is_ranked_and_its_text_stays_text(log, show):
    for name, rate in [("slow", 1e-5), (HOSTILE, 3e-3)]:
        train(log, mlp, adam(rate), steps=30, session_id=name, settings={HOSTILE: name})
    with statwire.Recorder(log, session_id="odd") as recorder, recorder.step(0) as step:
        step.score(9.0).scalar(HOSTILE, math.inf).activations(HOSTILE, [math.nan, 1.0])
    tab = show(statwire.page(log))
    assert tab.locator("#ranking tbody bdi").all_text_contents() == [HOSTILE, "slow", "odd"]
    assert HOSTILE in captions(tab, "#scalars")
    tab.select_option("#model", "odd")
    assert tab.input_value("#layer") == HOSTILE
    assert tab.locator("img").count() == 0


def test_a_notebook_shows_it_in_a_frame(log, show):
    train(log, mlp, steps=20)
    page = statwire.page(log)
    assert page.html in html.unescape(page._repr_html_())
    frame = show(statwire.Page("<!doctype html><link rel=icon href=data:,>" + page._repr_html_())).frame_locator(
        "iframe"
    )
    frame.locator("#layer").select_option("act1")
    assert captions(frame, "#spreads") == ["act1: activations"]


def test_a_page_does_not_replace_a_log(log):
    statwire.Recorder(log).close()
    with pytest.raises(FileExistsError):
        statwire.page(log).save(log)
