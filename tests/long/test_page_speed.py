"""A million frames open in under 2 s, and zoom smoothly. It needs an idle machine; -s shows the figures."""

import itertools
import random
import statistics
import time

import pytest
from browser import start_browser

FRAMES = 1_000_000

# A step of the wheel in each refresh, all the way in and out again. It gives the time from each refresh to the next.
ZOOM = """(async (canvas) => {
    const { left, top, width } = canvas.getBoundingClientRect();
    const times = [];
    for (let step = 0; step < 240; step++) {
        const turn = { deltaY: step < 120 ? -10 : 10, ctrlKey: true, clientX: left + width / 2, clientY: top };
        canvas.dispatchEvent(new WheelEvent("wheel", turn));
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, step) => time - times[step]);
})(document.querySelector(".graph"))"""


@pytest.mark.parametrize("late_share", [0.001, 0.1])
def test_a_million_frames(work, tmp_path, late_share):
    chance = random.Random(1)
    ticks = itertools.accumulate((1 + (chance.random() < late_share) for _ in range(FRAMES)), initial=1)
    rows = "".join(f"{tick / 60 + chance.gauss(0, 0.0005):.6f}\n" for tick in ticks)
    (work.folder / "log.csv").write_text(f"time_s\n{rows}")
    check_speed(work, tmp_path, f"{late_share:.1%} late", "log.csv", "--refresh", 60)


def test_a_recording_of_a_million_frames(work, tmp_path):
    work.record(work.build("million.c", packages=["judder"]), timeout=600)
    check_speed(work, tmp_path, "a recording", "run.judder")


def check_speed(work, tmp_path, label, *words):
    began = time.monotonic()
    work.judder("report", *words, "--html", "out.html")
    written_s = time.monotonic() - began

    with start_browser(tmp_path) as browser:
        # A browser with a new profile is busy with itself for its first seconds.
        (tmp_path / "blank.html").write_text("<p>blank")
        browser.open(tmp_path / "blank.html").close()
        time.sleep(2)
        tab = browser.open(work.folder / "out.html")
        opened_ms = tab.evaluate("performance.now()")
        assert "1,000,000 frames" in tab.on(".histogram", "(e) => e.ariaLabel")
        steps_ms = tab.evaluate(ZOOM)
        assert tab.troubles() == []

    most_ms = statistics.quantiles(steps_ms, n=20)[-1]
    print(
        f"\n{label}: {(work.folder / 'out.html').stat().st_size / 1e6:.1f} MB written in "
        f"{written_s:.1f} s, drawn after {opened_ms:.0f} ms; zoom at {1000 / statistics.mean(steps_ms):.0f} fps, "
        f"95% of steps within {most_ms:.0f} ms, the worst {max(steps_ms):.0f} ms"
    )
    assert opened_ms < 2000
    assert most_ms < 35
