"""A flood of short threads neither fills the table of names nor swells an export without end."""

import re


def test_names_and_tracks_are_bounded(work):
    work.record(work.build("short_threads.c", packages=["judder"]), 30000, flags=["--keep", "all"])
    done = work.judder("export", "run.judder", "--format", "perfetto", "-o", "run.trace")
    assert 0 < int(re.search(r"left out (\d+) short threads", done.stderr)[1]) <= 30000 - 10000
    names = set(re.findall(rb"job-[\d#]+", (work.folder / "run.trace").read_bytes()))
    assert b"job-#" in names and 1000 < len(names) < 5000
    assert (
        "left out"
        not in work.judder("export", "run.judder", "--format", "perfetto", "--to", "0.1s", "-o", "part").stderr
    )
