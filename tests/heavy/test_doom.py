"""Debian's Chocolate Doom, stripped and unmodified, playing its demo."""

import os
import pathlib
import signal
import time

import pytest
from harness import hitch_at, kind_fits, wait_until

GAME = "chocolate-doom"
DOOM = [GAME, "-iwad", "freedoom1.wad", "-nosound", "-nogui", "-window", "-geometry", "320x240"]
HITCH_NS = 600_000_000  # as in provoke.c


def is_stopped(pid):
    return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


def stop_for_a_while(pid):
    """Returns a time at which the process stood still."""
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: is_stopped(pid))
    time.sleep(0.5)
    stopped_ns = time.monotonic_ns()
    time.sleep(0.5)
    os.kill(pid, signal.SIGCONT)
    return stopped_ns


def assert_worked(hitch, thread, function, run_delay_ns):
    """On a busy machine a thread may wait for a CPU for longer than it runs, and then that is the cause."""
    cause = hitch["cause"]
    times = {part["kind"]: part["ns"] for part in hitch["path"] if part["thread"] == thread}
    assert cause["thread"] == thread
    assert times["cpu"] > HITCH_NS * 0.8
    assert kind_fits(cause, "cpu", run_delay_ns, HITCH_NS)
    assert function in cause["stack"]


def test_rate_is_found_with_no_hint(work, x11):
    seconds = 6
    script = ["sh", "-c", 'echo $$; exec "$@" >/dev/null', "sh", *DOOM, "-playdemo", "demo1"]
    with work.start(work.executable, "run", "-q", "-o", "run.judder", "--", *script, env=x11) as judder:
        pid = int(judder.stdout.readline())
        time.sleep(seconds)
        queued_ns = int(pathlib.Path(f"/proc/{pid}/schedstat").read_text().split()[1])
        os.kill(pid, signal.SIGKILL)
        judder.wait(timeout=60)

    streams = work.report()["streams"]
    rates = [(stream["refresh_hz"], stream["refresh_given"]) for stream in streams]
    expected = [(pytest.approx(35, rel=0.03), False)]
    if rates != expected and queued_ns > 0.1 * seconds * 1e9:
        pytest.skip(f"the machine is too busy for Doom to keep its rate: it had no CPU for {queued_ns / 1e6:.0f} ms")
    assert rates == expected


def test_provoked_hitches(work, x11):
    library = work.build("graphics/provoke.c", "-shared", "-fPIC", name="provoke.so")
    command = [work.executable, "run", "-q", "-o", "run.judder", "--", *DOOM, "-playdemo", "demo1"]
    began_ns, delays_ns = {}, {}
    with work.start(*command, env={**x11, "LD_PRELOAD": str(library)}) as judder:
        for words in map(str.split, judder.stdout):
            if words[:1] == ["hitch"]:
                began_ns[words[1]] = int(words[2])
            elif words[:1] == ["run_delay"]:
                delays_ns[int(words[1])] = int(words[2])
            elif words[:1] == ["calm"]:
                pid = int(words[1])
                began_ns["stop"] = stop_for_a_while(pid)
            elif words == ["done"]:
                os.kill(pid, signal.SIGKILL)
        judder.wait(timeout=60)

    report = work.report()
    assert report["complete"]
    [stream] = report["streams"]

    hitches = {name: hitch_at(stream, ns) for name, ns in began_ns.items()}
    assert {name: hitch["class"] in ("freeze", "gap") for name, hitch in hitches.items()} == dict.fromkeys(
        ["sleep", "cpu", "mutex", "stop"], True
    )
    slept = hitches["sleep"]["cause"]
    assert (slept["thread"], slept["kind"]) == (GAME, "sleep")
    assert "take_a_nap" in slept["stack"]
    assert_worked(hitches["cpu"], GAME, "plan_routes", delays_ns[began_ns["cpu"]])
    assert_worked(hitches["mutex"], "loader", "load_level", delays_ns[began_ns["mutex"]])
    [step] = hitches["mutex"]["cause"]["via"]
    assert (step["thread"], step["wait"]) == (GAME, "mutex")
    assert "enter_level" in step["stack"]
    assert hitches["stop"]["cause"]["kind"] == "stopped"

    assert f"{GAME} waited on a mutex for loader" in work.judder("report", "run.judder").stdout


def test_timedemo_has_every_present(work, x11):
    """Its opening wipe goes by the clock, so a slow start has a few presents less than the usual 1,571."""
    library = work.build("graphics/count_presents.c", "-shared", "-fPIC", name="count_presents.so")
    done = work.record(*DOOM, "-timedemo", "demo1", env={**x11, "LD_PRELOAD": str(library)}, status=255)
    presents = done.stdout.count("<present>")
    assert presents > 1500
    assert work.frame_counts() == [presents - 1]
