"""Timer loops and a program's own cycles are found, judged by their deadlines, and kept out of the picture's gate."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import hitch_at


@pytest.fixture
def loop(work):
    return work.build("timer_loop.c", packages=["judder"])


def kinds_and_names(work, path="run.judder"):
    return [(stream["kind"], stream["name"]) for stream in work.report(path=path)["streams"]]


def planted_hitches(run, stream):
    hitches = [hitch_at(stream, int(line)) for line in run.stdout.split()]
    assert len(hitches) == 3 and all(hitches)
    return hitches


def test_an_overrun_is_late_and_catching_up_is_not_early(work, loop):
    run = work.record(loop, "absolute", "replan", flags=["--metrics-file", "metrics.prom"])
    [stream] = work.report()["streams"]
    assert (stream["kind"], stream["name"], stream["frames"]) == ("timer", "servo", 98)
    assert not stream["ran_ahead"] and stream["totals"]["early_frames"] == 0
    cycles = stream["cycles"]
    assert (
        cycles["period_us"] == 5000 and cycles["work_us"]["worst"] >= 60_000 and cycles["slack_us"]["least"] < -50_000
    )
    assert cycles["overruns"] + cycles["catching_up"] == stream["totals"]["late_frames"] == len(stream["hitches"]) >= 10
    for hitch in planted_hitches(run, stream):
        assert "replan" in hitch["cause"]["stack"] or hitch["cause"]["kind"] in ("preempted", "oversleep")
        assert sum(part["ns"] for part in hitch["path"]) == hitch["end_ns"] - hitch["start_ns"]

    text = work.judder("report", "run.judder", "--max-late-pct", "1", status=1).stdout
    assert "servo ran 98 cycles on a timer, one every 5 ms" in text and re.search(r"Failed: \d+ of \d+ cycles", text)
    assert not re.search(r"vsync|refresh|fps|presented", text + run.stderr)
    late = stream["totals"]["late_frames"]
    assert (
        f'judder_late_cycles_total{{program="timer_loop",kind="timer"}} {late}\n'
        in (work.folder / "metrics.prom").read_text()
    )

    work.judder("export", "run.judder", "-o", "cycles.csv")
    [logged] = work.report(path="cycles.csv")["streams"]
    assert (logged["kind"], logged["cycles"], logged["totals"]) == ("timer", cycles, stream["totals"])


def test_a_polled_timerfd_is_a_loop_and_a_sleep_inside_a_cycle_does_not_end_it(work, loop):
    work.record(loop, "epoll", "block")
    [stream] = work.report()["streams"]
    assert (stream["kind"], stream["name"]) == ("timer", "servo")
    assert stream["cycles"]["work_us"]["worst"] >= 60_000


def test_a_timerfds_number_is_no_timer_once_it_is_reused(work, loop):
    for way in ("dup2", "close_range"):
        work.record(loop, "timerfd", way)
        assert kinds_and_names(work) == [], way


def test_a_programs_own_cycles_come_after_the_picture_and_stay_out_of_its_gate(work, loop):
    work.record(loop, "own", "lock", "draw", flags=["--refresh", "0.1"])
    picture, own = work.report()["streams"]
    assert (picture["kind"], picture["frames"], picture["cycles"]) == ("picture", 20, None)
    assert (own["kind"], own["name"], own["frames"]) == ("own", "axis", 100)
    assert any(cause["cause"]["thread"] == "planner" for cause in own["causes"])
    gate = json.loads(work.judder("report", "run.judder", "--json", "--max-late-pct", "1", status=None).stdout)["gate"]
    assert "cycle" not in gate["message"]
    assert re.search(
        r"Failed: \d+ of \d+ cycles", work.judder("report", "run.judder", "--stream", "own", status=1).stdout
    )
    assert 'has no stream "sound"' in work.judder("report", "run.judder", "--stream", "sound", status=2).stderr


def test_a_timer_loop_beside_a_picture_needs_to_be_picked(work, loop):
    flags = {
        "plain": [],
        "picked": ["--timer-threads", "logger,se*"],
        "symbol": ["--frame-at", "getpgrp", "--frame-threads", "servo", "--keep-picture"],
    }
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(
                lambda name: work.record(loop, "absolute", "draw", flags=flags[name], output=f"{name}.judder"), flags
            )
        )
    picture = ("picture", "timer_loop")
    assert kinds_and_names(work, "plain.judder") == [picture]
    assert kinds_and_names(work, "picked.judder") == [picture, ("timer", "servo")]
    assert kinds_and_names(work, "symbol.judder") == [picture, ("picture", "getpgrp")]
    assert work.frame_counts("symbol.judder") == [20, 99]


def test_the_flags_are_checked(work):
    assert "needs --frame-at" in work.judder("run", "--keep-picture", "--", "true", status=None).stderr
    assert "takes threads' names" in work.judder("run", "--timer-threads", "x" * 200, "--", "true", status=None).stderr
