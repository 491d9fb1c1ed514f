"""judder soak, on stats files that the tests write themselves."""

import json
import time

import pytest

TOTALS = {"scroll_frames": 1000, "timed_frames": 1000, "steady_frames": 1000, "late_frames": 500, "early_frames": 0}
TOTALS |= {"freezes": 3, "rate_changes": 1, "op_frames": {"patch": 10}, "late_op_frames": {"patch": 10}}
SMOOTH = {"scroll_frames": 11000, "timed_frames": 11000, "steady_frames": 11000}


def write(work, totals=None, base=TOTALS, **heading):
    stats = {"version": 1, "pid": 7, "started": 1, "updated": time.time(), "every_seconds": 60}
    stats |= {"measured_refresh_hz": 100, "totals": base | (totals or {}), **heading}
    (work.folder / "new").write_text(json.dumps(stats))
    (work.folder / "new").replace(work.folder / "stats.json")


def soak(work, *flags, totals=None, base=TOTALS, **heading):
    """Returns the exit status and the output of a soak during which the file changes once."""
    write(work, base=base)
    with work.start(work.executable, "soak", "stats.json", "--duration", "50ms", *flags) as process:
        assert "soaking" in process.stderr.readline()
        write(work, totals, base, **heading)
        out, _ = process.communicate(timeout=60)
    return process.returncode, out


@pytest.mark.parametrize(
    ("flags", "totals", "heading", "status", "reason"),
    [
        ([], SMOOTH | {"late_frames": 510, "freezes": 9}, {}, 0, None),
        ([], SMOOTH | {"late_frames": 511}, {}, 1, "late"),
        (["--max-late-pct", "0.2"], SMOOTH | {"late_frames": 511}, {}, 0, None),
        ([], SMOOTH | {"early_frames": 11}, {}, 1, "early"),
        ([], SMOOTH, {"info": {"limit_refresh_rate_hz": 60}}, 1, "unpaced"),
        (["--max-freezes", "1"], SMOOTH | {"freezes": 4}, {}, 0, None),
        (["--max-freezes", "1"], SMOOTH | {"freezes": 4}, {"hang_seconds": 30}, 1, "freezes"),
        ([], {}, {}, 2, "nothing_timed"),
        ([], SMOOTH | {"rate_changes": 2}, {}, 2, "rate_changed"),
        (["--allow-unsteady"], SMOOTH | {"rate_changes": 2}, {}, 0, None),
        ([], SMOOTH | {"steady_frames": 1000}, {}, 2, "never_steady"),
        (["--allow-unsteady"], SMOOTH | {"steady_frames": 1000, "late_frames": 600}, {}, 1, "late"),
        ([], SMOOTH, {"pid": 8}, 2, "restart"),
        ([], SMOOTH, {"started": 2}, 2, "restart"),
        ([], SMOOTH | {"late_frames": 0}, {}, 2, "restart"),
        ([], SMOOTH, {"ended": True}, 2, "ended"),
        ([], SMOOTH, {"version": 2}, 2, "unreadable"),
    ],
)
def test_verdicts(work, flags, totals, heading, status, reason):
    found, out = soak(work, "--json", *flags, totals=totals, **heading)
    result = json.loads(out)
    assert (found, result["verdict"], result["reason"]) == (status, ["pass", "fail", "none"][status], reason)


def test_it_names_the_op_that_was_slow_during_the_soak(work):
    ops = {"op_frames": {"patch": 2010, "extend": 50}, "late_op_frames": {"patch": 11, "extend": 40}}
    status, out = soak(work, totals=SMOOTH | ops | {"late_frames": 545})
    assert status == 1 and out.startswith("Failed: 45 of 10,000 frames (0.45%) came late")
    assert "the op extend were late 80.0%" in out and "the op patch" not in out


def test_the_words_hide_neither_a_near_miss_nor_a_freeze(work):
    assert (
        "(0.1001%) came late, over"
        in soak(work, totals={"timed_frames": 1001000, "steady_frames": 1001000, "late_frames": 1501})[1]
    )
    assert "leaves out 2 freezes" in soak(work, totals=SMOOTH | {"freezes": 5})[1]


@pytest.mark.parametrize(("hz", "status"), [(100.5, 0), (50, 2), (None, 2)])
def test_a_file_without_judders_own_keys(work, hz, status):
    base = {"scroll_frames": 10, "timed_frames": 10, "late_frames": 0}
    assert soak(work, base=base, totals={"timed_frames": 900}, measured_refresh_hz=hz)[0] == status


@pytest.mark.parametrize("heading", [{"updated": 1000}, {"ended": True}, {"every_seconds": 0.1}])
def test_a_file_that_nobody_writes_is_stale(work, heading):
    write(work, **heading)
    assert "stats.json is stale" in work.judder("soak", "stats.json", status=2).stderr


@pytest.mark.parametrize(
    "content",
    [
        None,
        "",
        "{",
        "[]",
        '{"version": 1}',
        '{"version": 1, "pid": 1, "started": 1, "updated": 1, "totals": {"late_frames": "3"}}',
    ],
)
def test_what_is_no_stats_file_gets_one_line(work, content):
    if content is not None:
        (work.folder / "stats.json").write_text(content)
    message = work.judder("soak", "stats.json", status=2).stderr
    assert "stats.json" in message and message.count("\n") == 1
