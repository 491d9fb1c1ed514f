"""Hitches that are provoked in an unmodified program get the right cause."""

import os
import pty
import re
import signal
import time

import pytest
from harness import hitch_at, kind_fits, unprivileged

ALONE = {
    "sleeps": ("sleep", None),
    "oversleeps": ("oversleep", None),
    "times_out": ("timeout", None),
    "runs_command": ("child", "sleep 0.2"),
    "waits_for_child": ("child", "sleep"),
    "reads": ("io", "a pipe"),
    "reads_stdio": ("io", "a pipe"),
    "scans": ("io", "a pipe"),
}
THROUGH_A_WORKER = {
    "mutex": "mutex",
    "condition": "condition",
    "c11": "condition",
    "rwlock": "rwlock",
    "stream_lock": "futex",
    "semaphore": "semaphore",
    "barrier": "barrier",
    "futex": "futex",
    "join": "join",
    "pipe": "read",
    "socket_pair": "poll",
    "eventfd": "poll",
    "tcp": "read",
}


def provoke(work, names, **options):
    """Returns each hitch by name, with the main thread's own measure of its wait for a CPU as `run_delay_ns`."""
    program = work.build("hitches.c", packages=["sdl2"])
    done = work.record(program, *names, flags=["--refresh", "50"], **unprivileged(), **options)
    (stream,) = work.report()["streams"]
    for hitch in stream["hitches"]:
        assert sum(part["ns"] for part in hitch["path"]) == hitch["end_ns"] - hitch["start_ns"]
    delays = dict(re.findall(r"^run_delay (\w+) (\d+)$", done.stderr, re.MULTILINE))
    times = map(str.split, done.stdout.splitlines())
    return {name: {**hitch_at(stream, int(ns)), "run_delay_ns": int(delays[name])} for name, ns in times}


def time_in(hitch, kind):
    return sum(part["ns"] for part in hitch["path"] if part["kind"] == kind)


def assert_worked(hitch, name):
    assert kind_fits(hitch["cause"], name, hitch["run_delay_ns"], work_ns=150e6), hitch
    assert hitch["cause"]["kind"] == "preempted" or name in hitch["cause"]["stack"]


@pytest.mark.sanitized
def test_what_the_main_thread_waited_for_is_named(work):
    hitches = provoke(work, ALONE)
    for name, (kind, subject) in ALONE.items():
        cause = hitches[name]["cause"]
        assert (name, cause["kind"], cause["thread"], cause["via"]) == (name, kind, "hitches", [])
        assert name in cause["stack"]
        assert cause["stack"][-1] == "main"
        assert (cause["subject"] or "").startswith(subject or "")


@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_work_is_named_with_either_clock(work, clock):
    for name, hitch in provoke(work, ["cpu", "faults"], env={"JUDDER_CLOCK": clock}).items():
        assert_worked(hitch, name)
        assert time_in(hitch, name) + time_in(hitch, "preempted") > 150e6


@pytest.mark.sanitized
def test_every_kind_of_wait_leads_to_the_worker(work):
    hitches = provoke(work, THROUGH_A_WORKER)
    for name, wait in THROUGH_A_WORKER.items():
        cause = hitches[name]["cause"]
        assert (name, cause["kind"], cause["thread"]) == (name, "sleep", "worker")
        assert "slow_job" in cause["stack"]
        assert [(step["thread"], step["wait"]) for step in cause["via"]] == [("hitches", wait)]


def test_a_stopped_program_is_said_to_be(work):
    steady = work.build("steady.c", packages=["sdl2"])
    script = f"echo $$; exec {steady} 150"
    with work.start(work.executable, "run", "-o", "run.judder", "--", "sh", "-c", script) as run:
        program = int(run.stdout.readline())
        assert run.stdout.readline() == "running\n"
        os.kill(program, signal.SIGSTOP)
        time.sleep(0.4)
        stopped_ns = time.monotonic_ns()
        os.kill(program, signal.SIGCONT)
        assert run.wait() == 0
    assert hitch_at(work.report()["streams"][0], stopped_ns)["cause"]["kind"] == "stopped"


def test_the_text_tells_the_story(work):
    frame = provoke(work, ["mutex", "mutex"])["mutex"]["frame"]
    sentence = r"hitches waited on a mutex for worker, which slept in nap \(hitches\.c:\d+\) < slow_job < hold_mutex"
    text = work.judder("report", "run.judder").stdout
    assert text.startswith("hitches presented 51 frames at 50.0 Hz: ")
    assert re.search(rf"\n +\d+ ms +2 +#\d+ +[\d.-]+ s  {sentence}\n", text)

    steps = work.judder("report", "run.judder", "--frame", frame).stdout
    assert re.search(r"worker +sleep +nap .*\[hitches waits on a mutex\]", steps)
    assert re.search(sentence, steps)
    assert "jd_" not in steps
    assert "\x1b" not in text + steps


def test_the_text_is_coloured_on_a_terminal(work):
    work.record(work.build("steady.c", packages=["sdl2"]), "20")
    for no_colour, coloured in (("", True), ("1", False)):
        ours, theirs = pty.openpty()
        work.judder("report", "run.judder", stdout=theirs, env={"TERM": "xterm", "NO_COLOR": no_colour})
        assert (b"\x1b[1msteady\x1b[0m" in os.read(ours, 4096)) == coloured
        os.close(ours)
        os.close(theirs)


def test_a_stripped_function_is_its_module_and_offset(work):
    program = work.build("hitches.c", "-s", packages=["sdl2"])
    ns = int(work.record(program, "sleeps").stdout.split()[1])
    stack = hitch_at(work.report()["streams"][0], ns)["cause"]["stack"]
    assert len(stack) >= 2
    assert re.fullmatch(r"hitches\+0x[0-9a-f]+", stack[0])
