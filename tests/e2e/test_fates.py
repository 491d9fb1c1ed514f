"""Fates of pictures on stand-ins for a card and a Vulkan driver, and the commands that use them."""

import json

import present_timing
import pytest


@pytest.fixture
def flips(work):
    work.build("graphics/mock.c", "-shared", "-fPIC", name="libmock.so")
    work.build("graphics/fake_card.c", "-shared", "-fPIC", name="libcard.so")
    libraries = [f"-L{work.folder}", "-lcard", "-lmock", "-Wl,-rpath,$ORIGIN"]
    return work.build("graphics/flips.c", *libraries, packages=["libdrm"])


def test_flips_are_presents_with_fates(work, flips):
    for way, source, questions in ("legacy", "DRM", 1), ("atomic", "DRM", 2), ("gbm", "EGL", 1):
        assert int(work.record(flips, way).stdout) == questions
        [stream] = work.report()["streams"]
        assert (stream["source"], stream["frames"]) == (source, 30 - 1)
        display = stream["display"]
        assert (display["api"], display["refresh_hz"], display["discarded"]) == ("drm", 200, 0)
        assert display["shown"] == 30

    assert int(work.record(flips, "atomic", flags=["--no-screen"]).stdout) == 0
    [stream] = work.report()["streams"]
    assert (stream["frames"], stream["display"]) == (30 - 1, None)


def test_vulkan_display_timing(work):
    program = work.build("graphics/vulkan_chain.c")
    for use in "timing", "own":
        assert work.record(program, use).stdout == "1\n"
        display = work.report()["streams"][0]["display"]
        assert (display["api"], display["refresh_hz"]) == ("vulkan", 200)
        assert display["shown"] == 20
    assert work.record(program, "timing", flags=["--no-screen"]).stdout == "0\n"


def test_vulkan_present_timing_in_each_time_domain(work):
    program = present_timing.build(work)
    for domain in present_timing.DOMAINS:
        present_timing.check_times(work, program, domain)


def test_vulkan_present_timing_gives_no_figure_that_it_does_not_know(work):
    program = present_timing.build(work)
    for way in "device", "unlisted", "unasked", "imprecise", "dequeued":
        work.record(program, way)
        assert work.report()["streams"][0]["display"] is None, way
    assert "queries 0" in work.record(program, "stage", flags=["--no-screen"]).stdout
    assert work.report()["streams"][0]["display"] is None
    work.record(program, "variable")
    display = work.report()["streams"][0]["display"]
    assert (display["shown"], display["refresh_hz"]) == (20, None)


def test_vulkan_present_timing_with_missing_answers(work):
    work.record(present_timing.build(work), "gaps")
    assert work.frame_counts() == [20 - 1]
    pictures = present_timing.pictures_of(work)
    assert len(pictures) == 20 - 2 and all(row["shown_s"] for row in pictures)
    # No time on screen spans pictures 5 and 10, whose fates are not known.
    assert [place for place, row in enumerate(pictures, 1) if not row["since_previous_ms"]] == [1, 5, 9]


def test_gates_exports_and_metrics(work, flips):
    work.record(flips, "legacy", flags=["--metrics-file", "metrics.prom"])
    assert 'judder_shown_pictures_total{program="flips"} 30\n' in (work.folder / "metrics.prom").read_text()
    rows = work.judder("export", "run.judder", "--format", "pictures").stdout.splitlines()
    assert rows[0].startswith("stream,presented_s,shown_s,") and len(rows) == 1 + 30

    def gate(*flags, status):
        return json.loads(work.judder("report", "run.judder", "--json", *flags, status=status).stdout)["gate"]

    assert gate("--max-discarded-pct", 0, status=0)["verdict"] == "pass"
    assert gate("--max-repeated-pct", 20, status=1)["reason"] == "repeated"  # it flips at half the card's rate
    markdown = work.judder("report", "run.judder", "--markdown", "--max-repeated-pct", 20, status=1).stdout
    assert markdown.count("Failed") == 1 and markdown.index("\n- Failed: ") < markdown.index("**Machine**")
    work.record(flips, "legacy", flags=["--no-screen"])
    assert gate("--max-holdups", 0, status=2)["reason"] == "screen_unknown"
