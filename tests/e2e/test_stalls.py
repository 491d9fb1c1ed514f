"""The stall watchdog, and causes that need more than the wrappers."""

import os
import re
import signal

import pytest


@pytest.fixture
def hangs(work):
    return work.build("hangs.c", packages=["judder"])


def worst_cause(work):
    return max(work.report()["streams"][0]["hitches"], key=lambda hitch: hitch["lost_ns"])["cause"]


@pytest.mark.sanitized
def test_a_deadlock_is_named_while_the_program_still_hangs(work, hangs):
    with work.start(work.executable, "run", "-o", "run.judder", "--stall", "1s", hangs, "deadlock") as run:
        world, cache = run.stdout.readline().split()
        assert "hangs has presented nothing" in run.stderr.readline()
        assert run.stderr.readline() == (
            f"  Deadlock: hangs waits on a mutex ({cache}) held by loader; "
            f"loader waits on a mutex ({world}) held by hangs\n"
        )
        assert run.poll() is None
        os.kill(run.pid, signal.SIGTERM)
        assert run.wait() == -signal.SIGTERM
    (stall,) = work.report()["stalls"]
    assert not stall["ended"]
    assert {thread["name"]: thread["holder"] for thread in stall["threads"]} == {"hangs": "loader", "loader": "hangs"}
    assert all("lock_both" in thread["stack"] for thread in stall["threads"])
    assert ", then hung for " in work.judder("report", "run.judder").stdout
    assert "Deadlock" in work.judder("report", "run.judder", "--stalls").stdout


def dump_of_hang(work, hangs, case):
    with work.start(work.executable, "run", "-o", "run.judder", "--stall", "1s", hangs, case) as run:
        assert "hangs has presented nothing" in run.stderr.readline()
        os.kill(run.pid, signal.SIGTERM)
        return run.stderr.read()


def test_a_thread_that_locks_a_mutex_twice_is_a_deadlock(work, hangs):
    assert re.search(r"Deadlock: hangs waits on .* held by hangs", dump_of_hang(work, hangs, "relock"))


def test_a_hang_as_motion_resumes_is_a_stall(work, hangs):
    assert "hang_after_rest" in dump_of_hang(work, hangs, "after_rest")


def test_one_dump_is_printed_and_all_are_recorded(work, hangs):
    said = work.record(hangs, "twice", env={"JUDDER_STALL": "400ms"}).stderr
    assert said.count("has presented nothing") == said.count("presents again") == 1
    assert re.search(r"The recorder woke .* late.* A pause \(sweep\) ran in that time. A handover is pending.", said)
    report = work.report()
    hitches = [hitch for hitch in report["streams"][0]["hitches"] if hitch["lost_ns"] > 600e6]
    assert [hitch["class"] for hitch in hitches] == ["handover", "freeze"]
    assert [(stall["start_ns"], stall["end_ns"]) for stall in report["stalls"]] == [
        (hitch["start_ns"], hitch["end_ns"]) for hitch in hitches
    ]


def test_the_watchdog_can_be_turned_off(work, hangs):
    assert "presented nothing" not in work.record(hangs, "unseen", flags=["--stall", "0"]).stderr
    assert work.report()["stalls"] == []


def test_a_wait_with_no_evidence_is_unknown_and_says_why(work, hangs):
    work.record(hangs, "unseen")
    cause = worst_cause(work)
    assert (cause["kind"], cause["missing"], cause["stack"][0]) == ("unknown", "waker", "unseen")
    assert "A wait is followed only if" in work.judder("report", "run.judder").stdout


def test_a_cpp_future_leads_to_a_demangled_name(work):
    work.record(work.build("languages.cpp", packages=["judder"]))
    cause = worst_cause(work)
    assert (cause["kind"], cause["thread"], cause["via"][0]["wait"]) == ("sleep", "loader", "futex")
    assert "assets::Loader<long>::decode" in cause["stack"]
