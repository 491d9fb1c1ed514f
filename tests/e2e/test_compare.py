"""judder compare, on logs whose late frames are known, and on recordings."""

import contextlib
import itertools
import json
import os
import pty
import re

import pytest
from frame_logs import write_log

pytestmark = pytest.mark.sanitized


def test_worse_better_and_the_same(work):
    good = write_log(work, "good.csv", range(100, 6000, 500))
    bad = write_log(work, "bad.csv", range(100, 6000, 90))
    assert "bad.csv is worse than good.csv" in work.judder("compare", good, bad, status=1).stdout
    assert "better" in work.judder("compare", bad, good).stdout
    result = json.loads(work.judder("compare", good, good, "--json").stdout)
    late = result["streams"][0]["metrics"]["late_pct"]
    assert (result["verdict"], late["change"], late["new"]["count"]) == ("not_worse", "unclear", 12)
    assert late["new"]["low"] < late["new"]["value"] == pytest.approx(0.2)


def test_one_burst_is_not_enough_but_a_slow_scene_is(work):
    clean = write_log(work, "clean.csv")
    assert "few bursts" in work.judder("compare", clean, write_log(work, "burst.csv", range(3000, 3040, 2))).stdout
    work.judder("compare", clean, write_log(work, "scene.csv", range(3000, 4000)), "--refresh", 60, status=1)


def test_a_warm_up_can_be_left_out(work):
    clean = write_log(work, "clean.csv")
    cold = write_log(work, "cold.csv", range(0, 3000, 30))
    work.judder("compare", clean, cold, status=1)
    work.judder("compare", clean, cold, "--from", "55s")


def test_no_verdict(work):
    clean = write_log(work, "clean.csv")
    short = write_log(work, "short.csv", frames=80)
    assert "in short.csv, program has too few" in work.judder("compare", clean, short, status=2).stderr
    assert json.loads(work.judder("compare", clean, short, "--json", status=2).stdout)["verdict"] == "none"
    assert "frames of menu" in work.judder("compare", clean, clean, "--stream", "menu", status=2).stderr
    assert "absent.csv" in work.judder("compare", clean, "absent.csv", status=2).stderr
    assert "two files" in work.judder("compare", clean, status=2).stderr


def test_recordings_name_the_new_cause(work):
    game = work.build("versions.c", packages=["judder"])
    work.record(game, flags=["--refresh", 100], output="old.judder")
    work.record(game, "new", flags=["--refresh", 100], output="new.judder")
    # The verdict is left open: a busy machine makes frames late too.
    for files, status in ((["old.judder", "new.judder"], "new"), (["new.judder", "old.judder"], "gone")):
        said = work.judder("compare", *files, status=None).stdout
        assert re.search(rf"^  {status} .* slept in .*save_game", said, re.MULTILINE), said


def write_hitches(work, name, lengths, frames=3000):
    """At 60 Hz. `lengths` gives the refreshes that some frames took."""
    ticks = itertools.accumulate((lengths.get(index, 1) for index in range(frames)), initial=0)
    (work.folder / name).write_text("time_s\n" + "".join(f"{tick / 60:.6f}\n" for tick in ticks))
    return name


def answer_to(work, *files):
    """The JSON, and what a terminal gets. Neither run may count as worse."""
    ours, theirs = pty.openpty()
    with work.start(work.executable, "compare", *files, stdout=theirs, env={"TERM": "xterm", "NO_COLOR": None}):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while part := terminal.read(4096):
                shown += part
    return json.loads(work.judder("compare", *files, "--json").stdout), shown.decode()


GREEN = "\x1b[32m"


def test_a_fix_that_only_shortens_hitches_helps(work):
    long = write_hitches(work, "long.csv", dict.fromkeys(range(100, 3000, 250), 11))
    short = write_hitches(work, "short.csv", dict.fromkeys(range(100, 3000, 250), 2))
    result, shown = answer_to(work, long, short)
    assert (result["answer"], result["tone"]) == ("better", "good")
    assert f"{GREEN}short.csv is better than long.csv." in shown
    assert "lost 2.00 s in 52.0 s before, and 200 ms in 50.2 s now." in result["text"]
    assert [result["streams"][0][run]["lost_ns"] for run in ("old", "new")] == pytest.approx([2e9, 2e8], rel=0.01)
    result, shown = answer_to(work, short, long)
    assert (result["answer"], result["tone"]) == ("worse", "warning")
    assert "its hitches lost more time" in shown
    assert answer_to(work, long, long)[0]["answer"] == "same"


def test_few_hitches_or_a_short_run_prove_no_fix(work):
    clean = write_hitches(work, "clean.csv", {})
    result, shown = answer_to(work, write_hitches(work, "two.csv", {500: 9, 2000: 9}), clean)
    assert result["answer"] == "unclear" and "Longer runs would tell" in shown and GREEN not in shown
    rare = write_hitches(work, "rare.csv", dict.fromkeys(range(100, 3000, 300), 5))
    assert answer_to(work, rare, clean)[0]["answer"] == "better"
    assert answer_to(work, rare, write_hitches(work, "brief.csv", {}, frames=200))[0]["answer"] == "unclear"


def test_a_new_freeze_is_never_green(work):
    frozen = write_hitches(work, "frozen.csv", {1500: 30})
    for lengths, answer in (({}, "unclear"), (dict.fromkeys(range(100, 3000, 50), 2), "mixed")):
        result, shown = answer_to(work, write_hitches(work, "old.csv", lengths), frozen)
        assert (result["answer"], result["tone"], result["streams"][0]["new_freezes"]) == (answer, "warning", True)
        assert "but it has a new freeze." in shown and GREEN not in shown
