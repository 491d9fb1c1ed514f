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
