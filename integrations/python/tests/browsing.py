"""A real browser, and what a reader does in it."""

import shutil

import pytest

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Where the steps of a line chart begin and end, from the canvas's sides.
LEFT, RIGHT = 56, 20


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def tab(browser):
    """At the end of the test, its page must have caused no error."""
    tab, errors = browser.new_page(viewport={"width": 390, "height": 800}), []
    tab.on("pageerror", lambda error: errors.append(error.stack))
    tab.set_default_timeout(10_000)
    yield tab
    tab.close()
    assert errors == []


def captions(tab, part):
    return tab.locator(f"{part} figcaption bdi").all_text_contents()


def runs(tab):
    return tab.locator("#ranking tbody bdi").all_text_contents()


def canvas_of(tab, chart):
    canvas = tab.locator("figure", has_text=chart).first.locator("canvas")
    canvas.evaluate("it => it.scrollIntoView({block: 'center'})")
    return canvas


def point(canvas, across, down):
    box = canvas.bounding_box()
    return box["x"] + LEFT + (box["width"] - LEFT - RIGHT) * across, box["y"] + box["height"] * down


def hover(tab, chart, across, down):
    tab.mouse.move(*point(canvas_of(tab, chart), across, down))
    return tab.locator("#tip").text_content()


def drag(tab, chart, start, end):
    canvas = canvas_of(tab, chart)
    tab.mouse.move(*point(canvas, start, 0.5))
    tab.mouse.down()
    tab.mouse.move(*point(canvas, end, 0.5), steps=3)
    tab.mouse.up()


def press(tab, chart, *keys):
    """Gives the tooltip after the last key."""
    tab.mouse.move(0, 0)
    canvas_of(tab, chart).focus()
    for key in keys:
        tab.keyboard.press(key)
    return tab.locator("#tip").text_content()


def pixels(tab, chart, x, y, width=1, height=1):
    """Each as red, green, blue and opacity."""
    read = """(it, [x, y, width, height]) => {
        const copy = new OffscreenCanvas(width, height).getContext('2d');
        copy.drawImage(it, -x, -y);
        return [...copy.getImageData(0, 0, width, height).data];
    }"""
    channels = canvas_of(tab, chart).evaluate(read, [round(x), round(y), width, height])
    return [channels[at : at + 4] for at in range(0, len(channels), 4)]


def marked(tab, chart):
    """The marker's place on the canvas."""
    marker = tab.locator("figure", has_text=chart).first.locator(".marker:visible")
    return marker.evaluate("it => [it.style.left, it.style.top].map(parseFloat)")
