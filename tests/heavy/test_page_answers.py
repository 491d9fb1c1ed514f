"""What the report page says beside the causes: fixes, marks, sound, video, the GPU and the screen."""

import re

import page_runs
import pytest
from page_runs import JACK, OWN
from pages import frame_shown


def stages(tab):
    return dict(zip(tab.texts(".stage > :first-child"), tab.texts(".stage > :last-child"), strict=True))


def tiles(tab):
    return dict(zip(tab.texts(".tiles dt"), [text.strip() for text in tab.texts(".tiles dd")], strict=True))


def test_marks_findings_loading_and_fixes(show, work):
    causes = {"load_level": (600, [300]), "bake_light": (40, range(50, 551, 50))}
    marks = [(155, page_runs.MARKUP), (800, "")]
    tab = show("report", page_runs.adventure(work.folder / "run.judder", 800, marks, **causes))
    report = work.report()
    [stream] = report["streams"]

    play, loading = tab.texts("#causes > .rows:first-of-type"), tab.text("#causes .loading + .rows")
    assert "bake_light" in play[0] and "load_level" not in play[0] and "load_level" in loading
    assert re.fullmatch(r"Loading lost 6\d\d ms, and play 4\d\d ms", tab.text("#causes .loading"))
    assert re.search(r"At 1\.0-1\d\.\d s · If fixed: 10 frames on time, 4\d\d ms saved", play[0])
    assert tab.texts("#findings .why > :last-child") == [finding["text"] for finding in report["findings"]] != []

    best = stream["causes"][stream["fixes"][0]["cause"]]
    assert best["name"] == "bake_light"
    assert " ".join(tab.texts("#fixes .row:first-child .advice > *")) == best["advice"]
    assert tab.text("#fixes .outcome").startswith("That would leave ")
    tab.click("#fixes .row", "bake_light")
    assert frame_shown(tab) % 50 == 0 and "bake_light" in tab.text("#frame .why")

    assert tab.texts("#marks h3")[0].startswith(f"Mark 1: {page_runs.MARKUP} at 3.2")
    assert tab.texts("#marks .sentence")[1].startswith("Nothing was late")
    tab.click("#marks a", "#150")
    tab.wait_for("document.querySelector('#frame .title b').textContent === 'Frame 150'")


def test_a_comparison_says_whether_a_fix_helped(show, work):
    old = page_runs.adventure(work.folder / "old.judder", bake_light=(40, range(50, 600, 10)))
    tab = show("compare", old, page_runs.adventure(work.folder / "new.judder"))
    assert tab.text("h1 .tone-good") == "The new run is better"
    assert tiles(tab) == {"Lost before": "2.20 s in 14.2 s", "Lost now": "nothing in 12.0 s"}

    frozen = page_runs.adventure(work.folder / "frozen.judder", rebuild=(900, [300]))
    tab = show("compare", old, frozen, status=None)
    assert tab.texts("h1 .tone-good") == [] and "a new freeze" in tab.text(".remarks")


def test_a_frame_from_the_cpu_to_the_screen(show, work):
    tab = show("report", page_runs.on_screen(work.folder / "run.judder"), fragment="#frame=100")
    assert list(stages(tab).values()) == ["60.0 ms", "30.0 ms", "10.0 ms", "20.0 ms"]
    # Of 90 ms in all, the GPU began after 4.
    assert tab.on(".track .gpu", "(e) => parseFloat(e.style.left)") == pytest.approx(100 * 4 / 90, abs=0.1)
    assert [float(tiles(tab)[name].removesuffix(" ms")) for name in ["GPU", "To screen"]] == pytest.approx(
        [6, 10], 0.01
    )
    assert {"on the GPU", "on screen"} <= set(tab.texts("#graph .key"))
    assert "Pictures discarded5" in tab.texts("#figures tr")
    for frame, stay in [(199, "120 ms"), (200, "never")]:
        tab.evaluate(f"location.hash = '#frame={frame}'")
        tab.wait_for(f"document.querySelector('#frame .title b').textContent === 'Frame {frame}'")
        assert stages(tab)["On screen"] == stay


def test_video_by_its_due_times(show, work):
    tab = show("report", page_runs.video(work.folder / "run.judder"), fragment="#frame=150")
    assert tab.text("#frame p.due") == "It came 600 ms after its due time, with 3 frames dropped before it."
    assert {"Frames past due101 of 200", "Frames dropped3"} <= set(tab.texts("#figures tr"))
    assert tiles(tab)["Past due"] == "600 ms"


@pytest.mark.parametrize(("source", "headline"), [(JACK, "2 dropouts"), (OWN, "2 late cycles (0.50%)")])
def test_cycles_are_judged_by_slack_in_their_own_words(show, work, source, headline):
    tab = show("report", page_runs.with_cycles(work.folder / "run.judder", source), fragment="#stream=1&frame=250")
    assert tab.text("h1") == headline
    assert tab.text("#frame .title").startswith("Cycle 250 took 12.3 ms with 10.0 ms allowed")
    assert stages(tab) == {"Wake-up": "250 µs", "Work": "12.0 ms", "Past its deadline": "2.25 ms"}
    assert tiles(tab)["Least slack"] == "−2.25 ms"
    if source == JACK:
        assert tab.text(".remarks").startswith("JACK reported 2 xruns")
        assert "the server's xruns" in tab.texts("#graph .key")
    assert "load_sample" in tab.text("#causes")
    # These two speak of the whole run.
    tab.evaluate("document.querySelectorAll('.streams, main > .note').forEach((e) => e.remove())")
    assert re.findall(r"(?i).*(?:\bframes?\b|fps|vsync|display).*", tab.on("main", "(e) => e.innerText")) == []


def test_a_comparison_of_sound_beside_a_picture(show, work):
    old, new = (page_runs.with_cycles(work.folder / f"{len(late)}.judder", JACK, late) for late in [(), (100, 250)])
    tab = show("compare", old, new, status=None)
    _, sound = tab.texts(".pair")
    assert "leaves this stream out" in sound and "Late cycles" in sound and "Freezes" not in sound
