"""judder mark and jd_mark. Each test names its own recording, since other tests' recorders may be running."""

import contextlib
import os
import re
import subprocess

import pytest
from harness import wait_until

pytestmark = pytest.mark.sanitized


@contextlib.contextmanager
def recording(work):
    command = [work.executable, "run", "-o", "run.judder", "--refresh", 100, "--stall", 0, "--"]
    with work.start(*command, work.build("marked.c", packages=["judder"]), stdin=subprocess.PIPE) as recorder:
        order(recorder, ".")
        wait_until(lambda: work.judder("mark", "--in", "run.judder", status=None).returncode == 0)
        yield recorder


def order(recorder, letters):
    recorder.stdin.write(letters)
    recorder.stdin.flush()
    assert recorder.stdout.read(len(letters)) == letters


def test_marks_open_the_summary_and_the_report(work):
    with recording(work) as recorder:
        order(recorder, "." * 20 + "fmn")
        said = work.judder("mark", "--in", recorder.pid, "the", "\x1b[2Jdoor").stdout
        assert said == f"Marked {work.folder}/run.judder\n"
        cut = work.judder("mark", "-q", "--in", "run.judder", "é" * 200)
        assert (cut.stdout, "cut to 239 bytes" in cut.stderr) == ("", True)
        summary = recorder.communicate(timeout=60)[1]
    report = work.report()
    marks = sorted(report["marks"], key=lambda mark: mark["time_ns"])
    assert [mark["note"] for mark in marks[:4]] == [None, "by the program", None, "the \x1b[2Jdoor"]
    assert marks[4]["note"].startswith("é" * 119)
    assert not any("save_game" in hitch["text"] for hitch in marks[0]["hitches"])
    (freeze,) = (hitch for hitch in marks[1]["hitches"] if "save_game" in hitch["text"])
    assert freeze["frame"] in [hitch["frame"] for hitch in report["streams"][freeze["stream"]]["hitches"]]
    # How many marks the summary has room for depends on the other hitches, and so on the machine's load.
    assert f"in: {marks[4]['note']}\n  {marks[4]['text']}\n" in summary[: summary.index(" presented ")]
    assert len(summary[summary.index("\nMark ") :].splitlines()) <= 24
    text = work.judder("report", "run.judder").stdout
    assert text.startswith("Mark 1, ")
    assert f"in: by the program\n  {marks[1]['text']}\n" in text
    assert r"the \x1b[2Jdoor" in text
    assert not work.report("--from", "1h")["marks"]
    assert "run.judder is not being recorded" in work.judder("mark", "--in", "run.judder", status=2).stderr


def test_with_no_choice_it_marks_all_that_it_can_see(work):
    apart = ["unshare", "--pid", "--fork", "--mount-proc", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if work.run(*apart, "true", status=None).returncode:
        pytest.skip("no pid namespace, in which other tests' recorders are out of sight")
    script = """
        "$0" mark; echo "status $?"
        for name in a b; do "$0" run -qo $name.judder -- sh -c 'until [ -e end ]; do sleep 0.05; done' & done
        until [ "$("$0" mark both | wc -l)" = 2 ]; do sleep 0.02; done 2>/dev/null
        touch end; wait"""
    result = work.run(*apart, "sh", "-c", script, work.executable)
    assert result.stdout == "status 2\n"
    assert "no program of this user is being recorded" in result.stderr
    for path in ("a.judder", "b.judder"):
        assert re.search(r"in: both\n  The recording has no frame from", work.judder("report", path).stdout)
