"""The report page, in a real browser. The recordings are simulated, so that each test has the same input every time."""

import json
import re

import page_runs
import pytest
from frame_logs import write_log
from harness import wait_until
from page_runs import MARKUP, READ_LEVEL
from pages import COUNT_PIXELS, frame_shown, frames_in_view, functions_shown, graph_point, tab_to, zoom_graph

LOADER = r"</script><b>\x1b[m"


@pytest.fixture
def recording(work):
    return page_runs.hostile(work.folder / "hostile.judder")


def hitch_in(stream, function):
    return max((h for h in stream["hitches"] if function in h["cause"]["stack"]), key=lambda hitch: hitch["lost_ns"])


def test_from_cause_to_frame_to_stack(show, work, recording):
    tab = show("report", recording)
    [stream] = work.report(path=recording)["streams"]
    assert f"presented {stream['frames']} frames at 50.0 Hz" in tab.text(".verdict p")
    assert "freezes" in tab.text("h1")
    assert frame_shown(tab) == stream["causes"][0]["worst_frame"]
    assert tab.on(".graph", COUNT_PIXELS) > 50
    assert tab.on(".lanes", COUNT_PIXELS) > 50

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
    assert tab.text(".trace") == rf"[loading]trace{MARKUP}\x1b[1;31m\u202e\xff"
    assert tab.texts(".trace .bad") == []
    assert f"fact{MARKUP}" in tab.texts("#figures td")
    assert MARKUP[:20] in tab.text(".source .code")
    assert tab.texts("img, svg") == []
    assert len(tab.texts("script")) == 2


def test_a_zone_inside_itself_counts_once(show, work):
    cells = show("report", page_runs.nested_zones(work.folder / "run.judder")).texts("#frame td")
    assert cells[len(cells) - 1 - cells[::-1].index("walk") + 3] == "400 ms"


def test_the_policy_refuses_markup_and_requests(browsers, screen, work, recording):
    """This also shows that the other tests would notice an error."""
    work.judder("report", recording, "--html", "out.html")
    tab = browsers(screen[0]).open(work.folder / "out.html")
    assert tab.evaluate("(async () => (document.body.innerHTML = '<b>'))().catch((error) => error.name)") == "TypeError"
    assert not tab.evaluate("fetch('data:,fetched').then(() => true, () => false)")
    tab.evaluate("setTimeout(() => console.error('planted'))")
    wait_until(lambda: "planted" in json.dumps(tab.troubles()))
    tab.close()


def test_by_keyboard_alone(show, work, recording):
    tab = show("report", recording)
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
    assert "update2.00 ms" in tab.texts(".flame button")


def test_a_log_zooms_and_leads_to_its_frames(show, work):
    tab = show("report", write_log(work, "log.csv", late=[1499, 2999, 4499]))
    assert tab.text("h1") == "3 late frames (0.05%)"
    assert frames_in_view(tab) == 6000
    zoom_graph(tab, 0.75, 0.75)
    assert tab.text("#frame .title").startswith("Frame 4500 took 33.3 ms instead of 16.7 ms: late")
    tab.wait_for("location.hash === '#frame=4500'")
    zoom_graph(tab, 0.45, 0.55)
    zoomed = frames_in_view(tab)
    assert zoomed == pytest.approx(600, abs=50)
    tab.hover(*graph_point(tab, 0.5))
    wait_until(lambda: "frame " in tab.text(".tooltip"))
    assert int(re.search(r"frame (\d+)", tab.text(".tooltip"))[1]) == pytest.approx(3000, abs=50)
    tab.zoom_by_wheel(*graph_point(tab, 0.5), -100)
    wait_until(lambda: frames_in_view(tab) != zoomed)
    assert frames_in_view(tab) == pytest.approx(zoomed * 2 / 3, abs=15)
    tab.press("ArrowRight", "ArrowRight", "ArrowRight", holding="Shift")
    assert tab.on(".graph", COUNT_PIXELS) == 0
    tab.press("0")
    assert frames_in_view(tab) == 6000


def test_a_range_keeps_its_frames_numbers_and_a_link_leads_to_one(show, work):
    log = write_log(work, "log.csv", late=range(9, 6000, 10))
    tab = show("report", log, "--refresh", 60, "--from", "50s", fragment="#frame=5000")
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
    page_runs.hostile(work.folder / "run.judder", is_calm=True)
    tab = show("compare", "run.judder", recording, status=None)
    assert tab.on(".change", "(e) => e.querySelector('.status').textContent", READ_LEVEL) == "new"
    graphs = [f".both > :{which}-child .graph" for which in ("first", "last")]
    assert [tab.on(graph, COUNT_PIXELS) > 50 for graph in graphs] == [False, True]
    tab.click(".change:nth-child(2)")
    assert tab.on(graphs[1], COUNT_PIXELS) == 0


def test_two_runs_that_are_too_short_for_a_verdict(show, work):
    log = write_log(work, "short.csv", frames=50)
    tab = show("compare", log, log, status=2)
    assert tab.text("h1") == "No verdict"
    assert "too few timed frames" in tab.text(".caveats")
