"""A cycle that never ends is dumped, and fails a gate as a hang does."""

import json

import pytest
from harness import wait_until


@pytest.mark.parametrize(("wait", "name"), [("own", "axis"), ("absolute", "servo")])
def test_a_cycle_that_hangs(work, wait, name):
    loop = work.build("timer_loop.c", packages=["judder"])
    flags = "-o", "run.judder", "--stall", "1s", "--stats-file", "stats.json", "--stats-every", "1s"
    with work.start(work.executable, "run", *flags, "--", loop, wait, "hang") as run:
        assert f"{name} has been in one cycle for" in run.stderr.readline()
        assert "held by timer_loop" in run.stderr.readline()
        stats = work.folder / "stats.json"
        wait_until(lambda: stats.exists() and json.loads(stats.read_text())["hang_seconds"])
        soak = work.judder("soak", stats, "--duration", "1s", "--max-freezes", "0", status=1).stdout
        assert "had been in one cycle" in soak and "frame" not in soak
        run.terminate()
        assert "then hung for" in run.communicate()[1]
    assert "1 freeze" in work.judder("report", "run.judder", "--max-freezes", "0", status=1).stdout
