"""The report page, in a real browser. No test may leave anything in its console, or fetch anything."""

import json
import re

import pytest
from browser import CONTROL, SHIFT, Tab, start_browser
from frame_logs import write_log
from harness import Workspace

MARKUP = "</script><img src=//x onerror=alert(1)><!--\"'&amp;"  # as in hostile.c
LOADER = r"</script><b>\x1b[m"
READ_LEVEL = "<img src=x onerror=alert(3)>"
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


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with start_browser(tmp_path_factory.mktemp("chromium")) as started:
        yield started


@pytest.fixture
def show(browser, work):
    """A function that runs judder with --html, and opens the page."""
    tabs = []

    def show_page(*words, status=0, **options):
        work.judder(*words, "--html", "out.html", status=status)
        tabs.append(Tab(browser, work.folder / "out.html", **options))
        return tabs[-1]

    yield show_page
    for tab in tabs:
        assert tab.troubles() == []
        tab.close()


@pytest.fixture(scope="module")
def recording(prefix, tmp_path_factory):
    shelf = Workspace(prefix, tmp_path_factory.mktemp("page"))
    shelf.record(shelf.build("hostile.c", packages=["judder"]), MARKUP, flags=["--refresh", "50", "--keep", "all"])
    return shelf.folder / "run.judder"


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


def hitch_in(stream, function):
    return max((h for h in stream["hitches"] if function in h["cause"]["stack"]), key=lambda hitch: hitch["lost_ns"])


def test_from_cause_to_frame_to_stack(show, work, recording):
    tab = show("report", recording)
    [stream] = work.report(path=recording)["streams"]
    assert f"presented {stream['frames']} frames at 50.0 Hz" in tab.text(".verdict p")
    assert "freezes" in tab.text("h1")
    assert frame_shown(tab) == stream["causes"][0]["worst_frame"]
    assert tab.on(".graph", COUNT_PIXELS) > 100
    assert tab.on(".lanes", COUNT_PIXELS) > 100

    for function in ["take_a_nap", READ_LEVEL]:
        hitch = hitch_in(stream, function)
        tab.click("#causes .row", function)
        assert function in tab.text("#causes [aria-pressed=true]")
        tab.click(".chip", f"#{hitch['frame']}")
        assert frame_shown(tab) == hitch["frame"]
        assert functions_shown(tab)[0] == hitch["cause"]["stack"][0]
        assert function in functions_shown(tab)

    # The middle of the first lane is the game's wait.
    lanes = tab.box(".lanes")
    x, y = lanes["x"] + lanes["width"] / 2, lanes["y"] + 60
    tab.hover(x, y)
    assert f"waiting on a mutex for {LOADER}" in tab.text(".tooltip")
    tab.drag(x, y, x)
    assert "enter_level" in functions_shown(tab)
    assert READ_LEVEL not in functions_shown(tab)
    tab.click(".stacks .link", "Back")
    assert READ_LEVEL in functions_shown(tab)


def test_names_stay_text(show, recording):
    tab = show("report", recording)
    tab.click("#causes .row", READ_LEVEL)
    assert f"for {LOADER}, which slept" in tab.text("#frame .why")
    assert any(where.startswith("<svg onload=alert(2)>.c:") for where in tab.texts(".stack .where"))
    cells = tab.texts("#frame td")
    assert {LOADER, f"zone{MARKUP}", rf"op{MARKUP}\x0a", "2.05 kB", "tiles", "4,322"} <= set(cells)
    assert tab.text(".trace") == rf"[loading]trace{MARKUP}\x1b[1;31m\u202e?"
    assert tab.texts(".trace .bad") == []
    assert f"fact{MARKUP}" in tab.texts("#figures td")
    assert MARKUP[:20] in tab.text(".source .code")
    assert tab.texts("img, svg") == []
    assert len(tab.texts("script")) == 2


def test_a_zone_inside_itself_counts_once(show, work):
    work.record(work.build("nested_zones.c", packages=["judder"]), flags=["--refresh", "50"])
    hitch = max(work.report()["streams"][0]["hitches"], key=lambda hitch: "walk" in hitch["cause"]["zones"])
    cells = show("report", "run.judder", "--frame", hitch["frame"]).texts("#frame td")
    number, unit = cells[len(cells) - 1 - cells[::-1].index("walk") + 3].split()
    assert 400 <= float(number) * {"ms": 1, "s": 1000}[unit] <= 1.01 * (hitch["end_ns"] - hitch["start_ns"]) / 1e6


def test_the_policy_refuses_markup_and_requests(browser, work, recording):
    """This also shows that the other tests would notice either."""
    work.judder("report", recording, "--html", "out.html")
    tab = Tab(browser, work.folder / "out.html")
    assert tab.evaluate("try { document.body.innerHTML = '<b>'; } catch (error) { error.name }") == "TypeError"
    assert not tab.evaluate("fetch('data:,fetched').then(() => true, () => false)")
    assert "Content Security Policy" in json.dumps(tab.troubles())
    tab.close()


def test_by_keyboard_alone(show, work, recording):
    tab = show("report", recording, scheme="dark")
    [stream] = work.report(path=recording)["streams"]
    tab_to(tab, "#causes .row")
    tab.press("ArrowDown", "Enter")
    assert frame_shown(tab) == stream["causes"][1]["worst_frame"]
    tab.press("1")
    assert frame_shown(tab) == stream["causes"][0]["worst_frame"]

    tab.press("Escape")
    tab_to(tab, ".graph")
    numbers = [hitch["frame"] for hitch in stream["hitches"]]
    tab.press(*["ArrowLeft"] * len(numbers))
    assert frame_shown(tab) == numbers[0]
    tab.press("n")
    assert frame_shown(tab) == numbers[1]
    tab.press("ArrowUp")
    assert frame_shown(tab) == numbers[1] - 1
    assert tab.text("[aria-live]").startswith(f"Frame {numbers[1] - 1} took")

    tab_to(tab, ".lanes, .chip")
    tab.press("Enter")
    tab_to(tab, ".lanes")
    tab.press("ArrowRight")
    assert tab.text(".stack h4").startswith("hostile for ")

    background = "getComputedStyle(document.body).backgroundColor"
    dark = tab.evaluate(background), tab.on(".graph", "(e) => e.toDataURL()")
    tab.press("t")
    assert tab.evaluate(background) != dark[0]
    assert tab.on(".graph", "(e) => e.toDataURL()") != dark[1]
    tab.press("?")
    assert "Pick a cause" in tab.text("dialog[open]")


def test_the_flame_graph_sets_late_frames_against_the_others(show, recording):
    tab = show("report", recording)
    tab.click("#flame .segments button", "Waiting")
    assert any(name.startswith("enter_level") for name in tab.texts(".flame .more"))
    tab.click(".flame button", "take_a_nap")
    assert not any(name.startswith("enter_level") for name in tab.texts(".flame button"))
    late = tab.texts(".flame button")[0]
    tab.click("#flame .segments button", "On time")
    assert tab.texts(".flame button")[0] != late
    tab.click("#flame .segments button", "Running")
    assert any(name.startswith("update") for name in tab.texts(".flame button"))


def test_a_log_zooms_and_leads_to_its_frames(show, work):
    tab = show("report", write_log(work, "log.csv", late=[1499, 2999, 4499]))
    assert tab.text("h1") == "3 late frames (0.05%)"
    assert frames_in_view(tab) == 6000
    graph = tab.box(".graph")
    y = graph["y"] + graph["height"] / 2

    def x_at(share):
        return graph["x"] + AXIS_PX + share * (graph["width"] - AXIS_PX)

    tab.drag(x_at(0.75), y, x_at(0.75))
    assert tab.text("#frame .title").startswith("Frame 4500 took 33.3 ms instead of 16.7 ms: late")
    assert tab.evaluate("location.hash") == "#frame=4500"
    tab.drag(x_at(0.45), y, x_at(0.55))
    assert frames_in_view(tab) == pytest.approx(600, abs=15)
    tab.hover(x_at(0.5), y)
    assert "frame 3000" in tab.text(".tooltip")
    tab.mouse("mouseWheel", x_at(0.5), y, deltaX=0, deltaY=-100, modifiers=CONTROL)
    tab.wait_for("!document.querySelector('.histogram').ariaLabel.match(/\\b(59|60|61)\\d\\b/)")
    assert frames_in_view(tab) == pytest.approx(400, abs=15)
    tab.press("ArrowRight", "ArrowRight", "ArrowRight", modifiers=SHIFT)
    assert tab.on(".graph", COUNT_PIXELS) == 0
    tab.press("0")
    assert frames_in_view(tab) == 6000


def test_a_range_keeps_its_frames_numbers_and_a_link_leads_to_one(show, work):
    log = write_log(work, "log.csv", late=range(9, 6000, 10))
    tab = show("report", log, "--refresh", 60, "--from", "50s", fragment="#frame=5000", width=400)
    assert tab.text("#frame .title").startswith("Frame 5000 took 33.3 ms")
    assert "from 50.0 s to the end" in tab.text(".verdict p")
    tab.click(".chips .link", "more")
    assert len(tab.texts(".chip")) == 57
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_streams_and_logs_with_little_to_show(show, work):
    rows = [(n / 60, "game") for n in range(300)] + [(n / 30, "menu") for n in range(2)]
    (work.folder / "two.csv").write_text("time_s,stream\n" + "".join(f"{at},{name}\n" for at, name in sorted(rows)))
    tab = show("report", "two.csv")
    assert tab.text("h1") == "no late frames"
    tab.click(".streams a", "menu")
    tab.wait_for("document.querySelector('h1').textContent.startsWith('too few')")

    samples = "".join(f"60,16.667,{n * 10**8}\n" for n in range(200))
    (work.folder / "sampled.csv").write_text(f"fps,frametime,elapsed\n{samples}")
    assert "rows are not frames" in show("report", "sampled.csv").text("h1")
    assert show("report", "two.csv", "--from", "1h").text("h1") == "No frames"


def test_two_runs_together(show, work):
    good, bad = write_log(work, "good.csv", range(100, 6000, 500)), write_log(work, "<b>.csv", range(100, 6000, 90))
    tab = show("compare", good, bad, status=1)
    assert (tab.text(".verdict p"), tab.text("h1")) == ("<b>.csv against good.csv", "The new run is worse")
    assert tab.texts(".metrics tbody tr:first-child td")[:3] == ["Late frames", "0.20%", "1.10%"]
    assert len(tab.texts(".graph")) == 2
    tab_to(tab, ".both > :last-child .graph")
    tab.press("ArrowRight", "ArrowRight")
    tab.click(".half a", "Frame 191 took")
    tab.wait_for("document.querySelector('#frame')")
    assert (tab.text("h1"), frame_shown(tab)) == ("66 late frames (1.10%)", 191)


def test_two_recordings_show_the_cause_that_is_new(show, work, recording):
    work.record(recording.with_name("hostile"), "calm", flags=["--refresh", "50"])
    tab = show("compare", "run.judder", recording, status=None)
    assert tab.on(".change", "(e) => e.querySelector('.status').textContent", READ_LEVEL) == "new"
    graphs = [f".both > :{which}-child .graph" for which in ("first", "last")]
    assert [tab.on(graph, COUNT_PIXELS) > 100 for graph in graphs] == [False, True]
    tab.click(".change:nth-child(2)")
    assert tab.on(graphs[1], COUNT_PIXELS) == 0


def test_two_runs_that_are_too_short_for_a_verdict(show, work):
    log = write_log(work, "short.csv", frames=50)
    tab = show("compare", log, log, status=2)
    assert tab.text("h1") == "No verdict"
    assert "too few timed frames" in tab.text(".caveats")
