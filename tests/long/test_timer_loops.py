"""Timer loops that others wrote, and each way of waiting. They need a machine that is not overloaded."""

import json
import shutil
import sys

import pytest

PYTHON_LOOP = """
import sys, time
due = time.monotonic()
for cycle in range(300):
    due += 0.01
    time.sleep(0.01 if sys.argv[1] == "nap" else max(0, due - time.monotonic()))
"""


def percentile(histogram, share):
    left = share * sum(histogram.values())
    for us in sorted(map(int, histogram)):
        left -= histogram[str(us)]
        if left <= 0:
            return us


def test_wake_up_latencies_agree_with_cyclictest(work):
    if not shutil.which("cyclictest"):
        pytest.skip("cyclictest is not installed")
    # Without --default-system it would hold the whole machine out of its idle states.
    command = ["cyclictest", "--default-system", "-q", "-t1", "-i1000", "-l5000", "-h100000", "--json=cyclictest.json"]
    if work.run("cyclictest", "--default-system", "-q", "-l1", status=None).returncode:
        pytest.skip("cyclictest needs to be allowed a real-time priority")
    work.record(*command)
    theirs = json.loads((work.folder / "cyclictest.json").read_text())["thread"]["0"]
    [stream] = work.report()["streams"]
    ours = stream["cycles"]["wake_us"]
    assert theirs["cycles"] - 10 <= stream["frames"] <= theirs["cycles"]
    assert stream["cycles"]["period_us"] == 1000
    # cyclictest reads the clock a moment after the agent does, and rounds down.
    assert ours["median"] == pytest.approx(percentile(theirs["histogram"], 0.5), rel=0.02, abs=3)
    assert (
        percentile(theirs["histogram"], 0.985) - 10 <= ours["p99"] <= percentile(theirs["histogram"], 0.995) * 1.01 + 10
    )
    assert ours["worst"] <= theirs["max"] + 3


@pytest.mark.parametrize("wait", ["absolute", "remainder", "timerfd", "epoll"])
def test_each_way_of_waiting_is_found_and_its_overruns_are_named(work, wait):
    work.record(work.build("timer_loop.c", packages=["judder"]), wait, "replan")
    [stream] = work.report()["streams"]
    assert (stream["kind"], stream["name"]) == ("timer", "servo")
    assert stream["cycles"]["period_us"] == pytest.approx(5000, abs=10)
    assert "replan" in stream["causes"][0]["text"]


@pytest.mark.parametrize(("wait", "flags"), [("nap", []), ("absolute", ["--skip-timer-threads", "ser*"])])
def test_naps_and_refused_threads_are_no_loops(work, wait, flags):
    work.record(work.build("timer_loop.c", packages=["judder"]), wait, flags=flags)
    assert work.report()["streams"] == []


def test_short_overruns_are_named_by_pooling(work):
    if work.run("chrt", "-f", "1", "true", status=None).returncode:
        pytest.skip("a loop of 1 kHz needs to be allowed a real-time priority")
    work.record("chrt", "-f", "1", work.build("short_overruns.c"))
    [stream] = work.report()["streams"]
    named = [cause for cause in stream["causes"] if "replan" in cause["text"]]
    assert sum(cause["lost_ns"] for cause in named) > 0.85 * 40 * 2_200_000


@pytest.mark.parametrize(("how", "kinds"), [("nap", []), ("grid", ["timer"])])
def test_a_python_loop_is_found_only_if_it_keeps_a_grid(work, how, kinds):
    work.record(sys.executable, "-c", PYTHON_LOOP, how)
    assert [stream["kind"] for stream in work.report()["streams"]] == kinds
