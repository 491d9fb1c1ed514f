"""The recorder sleeps while nothing needs it, and the bell that wakes it can do no harm."""

import pathlib
import subprocess
import time

from harness import wait_until


def wake_ups(pid):
    lines = (
        line for path in pathlib.Path(f"/proc/{pid}/task").glob("*/status") for line in path.read_text().splitlines()
    )
    return sum(int(line.split()[1]) for line in lines if line.startswith("voluntary_ctxt_switches"))


def test_the_recorder_hardly_wakes_while_nothing_presents(work):
    command = [work.executable, "run", "-o", "run.judder", "cat"]
    with work.start(*command, env={"JUDDER_PERF": "0"}, stdin=subprocess.PIPE) as run:

        def sleeps():
            before = wake_ups(run.pid)
            time.sleep(0.5)
            return wake_ups(run.pid) - before <= 4

        wait_until(sleeps)
        run.stdin.close()
        assert run.wait() == 0


def test_inline_records_are_read_often_when_their_rings_cannot_grow(work):
    program = work.build("quiet_spells.c", packages=["judder"])
    command = [work.executable, "run", "-o", "run.judder", "prlimit", f"--fsize={2 << 20}", program, "crowded"]
    with work.start(*command, stdin=subprocess.PIPE) as run:
        assert run.stdout.readline() == "ready\n"
        time.sleep(0.5)

        def is_polled():
            before = wake_ups(run.pid)
            time.sleep(0.4)
            return wake_ups(run.pid) - before >= 10

        wait_until(is_polled)
        run.stdin.close()
        assert run.wait() == 0


def test_a_block_that_follows_a_long_wrapped_wait_is_named(work):
    work.record(work.build("quiet_spells.c", packages=["judder"]), "blocks")
    assert "block_unwrapped" in work.judder("report", "--frame", "20", "run.judder").stdout


def test_a_program_that_empties_the_bell_is_unharmed_and_still_recorded(work):
    work.record(work.build("empties_bell.c", packages=["judder"]))
    assert work.frame_counts() == [39]
