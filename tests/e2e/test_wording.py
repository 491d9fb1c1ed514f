"""Reports that could mislead, or bury their point."""

import re

from frame_logs import write_log


def test_recursion_is_one_line_of_a_stack(work):
    work.record(work.build("recursion.c", packages=["judder"]))
    stack = work.judder("report", "run.judder", "--frame", 20).stdout.split("Cause, ")[1]
    assert re.search(r"\n +descend \(recursion.c:\d+\)\n +descend \(recursion.c:\d+\), 7 calls deep\n +main ", stack)


def test_a_program_that_failed_before_it_drew_is_said_to_have(work):
    assert "failed, with exit status 3" in work.record("sh", "-c", "exit 3", status=3).stderr
    assert "failed" not in work.record("true").stderr


def test_a_gate_on_an_empty_range_says_so(work):
    done = work.judder("report", write_log(work, "log.csv"), "--from", "1h", "--max-freezes", 0, status=2)
    assert "No verdict: there were no frames." in done.stdout


def test_a_preloaded_library_is_named_as_such(work):
    overlay = work.build("overlay.c", "-DOVERLAY", "-shared", "-fPIC", "-s", name="liboverlay.so")
    work.record(work.build("overlay.c", packages=["judder"]), flags=["--refresh", 60], env={"LD_PRELOAD": str(overlay)})
    rows = [row for row in work.report()["streams"][0]["causes"] if "getpgrp" in row["cause"]["stack"]]
    assert "the preloaded liboverlay.so, inside getpgrp < read_input" in rows[0]["text"]
    assert rows[0]["text"] in work.judder("report", "run.judder").stdout
    assert "without it" in rows[0]["advice"]
