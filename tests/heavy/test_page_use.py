"""Getting about the report page: zooming, links, keys, what it remembers, and how it fits a phone."""

import page_runs
import pytest
from harness import wait_until
from pages import frame_shown, frames_in_view, functions_shown, graph_point, zoom_graph

PHONE_PX = 360
UNPACK = (100, [100, 250, 280, 500])
BACKGROUND = "getComputedStyle(document.body).backgroundColor"

# Gives the words that lie on two lines.
BROKEN_WORDS = """() => {
    const broken = [];
    const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    while (walker.nextNode())
        for (const word of walker.currentNode.data.matchAll(/[A-Za-z][a-z]+/g)) {
            const range = new Range();
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            const tops = [...range.getClientRects()].filter((box) => box.width).map((box) => box.top);
            if (new Set(tops).size > 1) broken.push(word[0]);
        }
    return broken;
}"""

# Whether all of an element is on the screen, with nothing over its ends.
IS_CLEAR = """(element) => {
    element.scrollIntoView({ block: "center" });
    for (const box of document.querySelectorAll("*")) box.scrollLeft = 0;
    const { left, right, top, height } = element.getBoundingClientRect();
    return [left + 3, right - 3].every((x) => element.contains(document.elementFromPoint(x, top + height / 2)));
}"""


@pytest.fixture
def game(work):
    return page_runs.adventure(work.folder / "new.judder", unpack=UNPACK, draw_text=(60, [50, 400]))


@pytest.fixture
def both(work, game):
    """The arguments of a comparison, in which the cause that is new is not the worst."""
    old = page_runs.adventure(work.folder / "old.judder", unpack=UNPACK, bake_light=(40, [300]))
    return "compare", old, game


def pressed(tab):
    return tab.texts(".row[aria-pressed=true] > .badge")


def number_of(tab, function):
    return tab.on(".row", "(e) => e.querySelector('.badge').textContent", function)


def test_a_comparison_fits_a_phone(show, both):
    tab = show(*both, status=None, width=PHONE_PX)
    for selector, text in [(".top a", "New run"), (".top button", "Keys"), (".metrics td:last-child > *", "")]:
        assert tab.on(selector, IS_CLEAR, text), text
    assert tab.evaluate(f"({BROKEN_WORDS})()") == []
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_report_fits_a_phone(show, game):
    tab = show("report", game, width=PHONE_PX)
    assert tab.evaluate(f"({BROKEN_WORDS})()") == []
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    spy = """(canvas) => {
        const pen = canvas.getContext("2d");
        pen.clearRect = () => (window.labels = []);
        pen.fillText = (words, x, y) => y > canvas.clientHeight - 15 && labels.push(words);
    }"""
    tab.on(".graph", spy)
    for _ in range(6):
        tab.press("+")
        assert len(tab.evaluate("labels")) >= 2


def test_steps_stay_in_the_stretch_that_is_zoomed(show, game):
    tab = show("report", game, fragment="#frame=50")
    zoom_graph(tab, 0.35, 0.55)
    zoomed = frames_in_view(tab)
    for key, frame in [("n", 250), ("ArrowRight", 280), ("n", 280), ("p", 250), ("ArrowLeft", 250)]:
        tab.press(key)
        assert frame_shown(tab) == frame
    assert "out of view" in tab.text("#graph [role=status]")

    tab.double_click(*graph_point(tab, 0.9))
    assert (frame_shown(tab), frames_in_view(tab)) == (250, 600)
    assert zoomed < 150


def test_a_link_scrolls_to_its_frame_or_says_that_there_is_none(show, game):
    top_of_frame = "document.querySelector('#frame').getBoundingClientRect().top"
    tab = show("report", game, fragment="#frame=280")
    assert (frame_shown(tab), tab.evaluate(top_of_frame)) == (280, pytest.approx(0, abs=2))
    tab.evaluate("location.hash = '#frame=9999'")
    tab.wait_for("!document.querySelector('#frame .title')")
    assert "no frame 9999. Its frames are numbered from 1 to 600." in tab.text("#frame .caveats")
    assert tab.on("#frame .caveats", "(e) => e.getBoundingClientRect().bottom < innerHeight")


def test_keys_work_after_a_click_on_a_button(show, game):
    tab = show("report", game)
    tab.click("#causes .row", "unpack")
    tab.press("ArrowRight")
    assert frame_shown(tab) == 250
    tab.press("+")
    assert frames_in_view(tab) < 400
    tab.click("#graph .segments button", "All")
    tab.press("ArrowDown")
    assert (frame_shown(tab), frames_in_view(tab)) == (251, 600)


def test_a_comparison_takes_keys_and_is_found_as_it_was_left(show, both):
    tab = show(*both, status=None)
    numbers = {function: number_of(tab, function) for function in ["unpack", "draw_text"]}
    assert numbers["draw_text"] == "1"
    tab.press("1", "n", "n", "+")

    def state():
        return pressed(tab), tab.texts(".half a"), frames_in_view(tab)

    left = state()
    assert left[0] == ["1"] and left[1][1].startswith("Frame 400 took") and left[2] < 400
    for go_back in [lambda: tab.evaluate("history.back()"), lambda: tab.click(".top a", "Both")]:
        tab.click(".half a", "Frame 400")
        tab.wait_for("document.querySelector('#frame')")
        assert {function: number_of(tab, function) for function in numbers} == numbers
        assert tab.text("#frame .why .badge") == "1"
        go_back()
        tab.wait_for("document.querySelector('.half')")
        assert state() == left
    tab.press("Escape", "0")
    assert (pressed(tab), frames_in_view(tab)) == ([], 600)


def test_long_names_and_deep_libraries_hide_nothing(show, game):
    tab = show("report", game, fragment="#frame=100")
    lanes = tab.box(".lanes")
    tab.hover(lanes["x"] + 20, lanes["y"] + 92)
    wait_until(lambda: tab.text(".tooltip") == f"{page_runs.LONG_NAME}, thread 101")

    tab.click("#causes .row", "draw_text")
    assert functions_shown(tab)[-2:] == ["draw_text", "main"]
    assert tab.on(".stack ol", "(e) => e.scrollHeight <= e.clientHeight")
    tab.click(".stack .link", "24 more in libfreetype.so.6")
    assert len(functions_shown(tab)) == 32


def test_the_theme_and_the_flame_graphs_zoom_are_kept(show, game):
    tab = show("report", game)
    first = tab.evaluate(BACKGROUND)
    tab.press("t")
    tab.click("#flame .segments button", "Running")
    tab.click(".flame button", "update")

    def boxes():
        return [
            label.split(":")[0]
            for label in tab.evaluate("[...document.querySelectorAll('.flame button')].map((e) => e.ariaLabel)")
        ]

    tab.click("#flame .segments button", "On time")
    tab.click("#flame .segments button", "Late")
    assert boxes() == ["all threads", "game", "main", "update"]
    tab.wait_for("/flame=0_0_\\d/.test(location.hash) && history.state")
    tab.reload()
    assert boxes() == ["all threads", "game", "main", "update"]
    assert tab.evaluate(BACKGROUND) != first
