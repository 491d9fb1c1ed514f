"""Opens report pages in a browser. No test may leave anything in its console, or fetch anything."""

import contextlib
import functools
import json
import re

import pytest
from browser import start_browser

AXIS_PX = 56  # as in graph.js

COUNT_PIXELS = """(canvas) => {
    const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    pen.drawImage(canvas, 0, 0);
    const wanted = getComputedStyle(document.querySelector(".row .badge")).backgroundColor;
    const { data } = pen.getImageData(0, 0, canvas.width, canvas.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4)
        count += data[at + 3] === 255 && wanted === `rgb(${data[at]}, ${data[at + 1]}, ${data[at + 2]})`;
    return count;
}"""


@pytest.fixture(scope="session")
def browsers(tmp_path_factory):
    """A function that gives the browser of that name, and starts it only once."""
    with contextlib.ExitStack() as running:
        yield functools.cache(lambda name: running.enter_context(start_browser(tmp_path_factory.mktemp(name), name)))


@pytest.fixture
def screen():
    """A browser and a width. tests/long/test_page_everywhere.py has the others."""
    return "chromium", 1280


@pytest.fixture
def show(browsers, screen, work):
    """A function that runs judder with --html, and opens the page."""
    name, usual_width = screen
    tabs = []

    def show_page(*words, status=0, fragment="", width=usual_width):
        page = work.folder / f"page{len(tabs)}.html"
        work.judder(*words, "--html", page, status=status)
        tabs.append(browsers(name).open(page, fragment, width))
        return tabs[-1]

    yield show_page
    troubles = [trouble for tab in tabs for trouble in tab.troubles()]
    for tab in tabs:
        tab.close()
    assert troubles == []


def frame_shown(tab):
    return int(tab.text("#frame .title b").removeprefix("Frame "))


def functions_shown(tab):
    return tab.texts(".stack li .code")


def frames_in_view(tab):
    return int(re.search(r"[\d,]+", tab.on(".histogram", "(e) => e.ariaLabel"))[0].replace(",", ""))


def tab_to(tab, selector):
    for _ in range(40):
        tab.press("Tab")
        if tab.evaluate(f"document.activeElement.matches({json.dumps(selector)})"):
            return
    pytest.fail(f"the Tab key does not reach {selector}")


def graph_point(tab, share, selector=".graph"):
    """The point at that share of a graph's width."""
    graph = tab.box(selector)
    return graph["x"] + AXIS_PX + share * (graph["width"] - AXIS_PX), graph["y"] + graph["height"] / 2


def zoom_graph(tab, start, end, selector=".graph"):
    tab.drag(*graph_point(tab, start, selector), graph_point(tab, end, selector)[0])
