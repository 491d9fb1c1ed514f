"""judder compare, on logs whose late frames are known, and on recordings."""

import json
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
