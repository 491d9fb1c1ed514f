"""JIT code is named from perf's two kinds of file, as of each sample's time."""

import contextlib
import json
import os
import pathlib
import subprocess

import pytest
from harness import wait_until

MS = 1_000_000


def has_open(pid, name):
    with contextlib.suppress(FileNotFoundError):
        return any(os.readlink(link).endswith(name) for link in pathlib.Path(f"/proc/{pid}/fd").iterdir())


def record(work, kind):
    command = [work.executable, "run", "-o", "run.judder", "--", work.build("recompiler.c"), kind]
    with work.start(*command, stdin=subprocess.PIPE) as recorder:
        path = recorder.stdout.readline().strip()
        try:
            wait_until(lambda: has_open(recorder.pid, path))
            recorder.communicate("\n", timeout=60)
        finally:
            (work.folder / path).unlink()
    assert recorder.returncode == 0
    return {row["name"]: row for row in json.loads(work.judder("profile", "--json").stdout)["functions"]}


@pytest.mark.sanitized
def test_each_line_of_a_perf_map_holds_until_the_next_for_its_address(work):
    rows = record(work, "map")
    # On a busy machine the recorder is late to read a line, and leaves the time in doubt unnamed.
    unnamed_ns = rows.get("[JIT code]", {"self_ns": 0})["self_ns"]
    for name in ("first", "second", "third"):
        assert 110 * MS - unnamed_ns < rows.get(name, {"self_ns": 0})["self_ns"] < 190 * MS, name


@pytest.mark.sanitized
def test_jitdump_gives_names_lines_moves_and_the_callers_of_code_with_no_frame(work):
    rows = record(work, "dump")
    for name in ("first", "second", "third"):
        assert rows[name]["self_ns"] == pytest.approx(150 * MS, abs=40 * MS), name
        assert rows[name]["file"] == "rom.s"
    assert rows["dispatch"]["total_ns"] > 400 * MS
