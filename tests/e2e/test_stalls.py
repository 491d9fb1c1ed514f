"""The stall watchdog, and causes that need more than the wrappers."""

import os
import re
import signal
import subprocess
import time

import pytest
from harness import hitch_at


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


def long_hitches(report):
    return [hitch for hitch in report["streams"][0]["hitches"] if hitch["lost_ns"] > 350e6]


def test_a_moving_state_that_is_dropped_around_one_frame_hides_nothing(work, hangs):
    work.record(hangs, "slip")
    causes = [hitch["cause"] for hitch in long_hitches(work.report())]
    assert [(cause["kind"], "capture" in cause["stack"]) for cause in causes] == [("sleep", True)] * 2


@pytest.mark.sanitized
def test_the_end_of_a_scroll_is_no_stall(work, hangs):
    said = work.record(hangs, "scrolls", flags=["--stall", "400ms"]).stderr
    # The first time, nothing has yet shown that the program has still pictures.
    news = re.findall("has presented nothing|was no stall|presents again", said)
    assert news == ["has presented nothing", "was no stall", "has presented nothing", "presents again"]
    report = work.report()
    assert [stall["start_ns"] for stall in report["stalls"]] == [hitch["start_ns"] for hitch in long_hitches(report)]
    assert len(report["stalls"]) == 1


def test_a_window_hangs_while_another_presents(work, hangs):
    assert "hang_beside_overlay" in dump_of_hang(work, hangs, "beside_overlay")


def test_a_window_that_its_thread_has_left_is_not_hung(work, hangs):
    work.record(hangs, "switch_windows", flags=["--stall", "500ms"], status=-signal.SIGALRM)
    assert work.report()["stalls"] == []


@pytest.mark.parametrize("launcher", [[], ["sh", "-c", '"$@"; true', "sh"]])
def test_a_slow_exit_is_no_hang(work, hangs, launcher):
    work.record(*launcher, hangs, "exit_slowly")
    assert work.report()["stalls"][-1]["exited"]
    assert not re.search("hung|presented nothing", work.judder("report", "run.judder").stdout)


def test_a_hang_counts_though_the_program_exits_cleanly_when_asked(work, hangs):
    with work.start(work.executable, "run", "-o", "run.judder", "--stall", "1100ms", hangs, "until_asked") as run:
        assert "hangs has presented nothing" in run.stderr.readline()
        run.terminate()
        assert run.wait() == 0
    assert ", then hung for " in work.judder("report", "run.judder").stdout


def test_times_that_step_back_are_counted_and_spoil_no_cause(work, hangs):
    work.record(hangs, "step_back")
    report = work.report()
    (hitch,) = long_hitches(report)
    assert (hitch["cause"]["kind"], "capture" in hitch["cause"]["stack"]) == ("sleep", True)
    assert hitch["cause"]["excess_ns"] > 350e6
    assert 30 <= report["losses"]["present_times"] < 35
    assert "a time that had stepped back" in work.judder("report", "run.judder").stdout


def stop_for_a_while(*pids):
    """Returns a time inside the stop."""
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    time.sleep(0.3)
    stopped_ns = time.monotonic_ns()
    time.sleep(0.3)
    for pid in reversed(pids):
        os.kill(pid, signal.SIGCONT)
    time.sleep(0.3)
    return stopped_ns


def assert_stopped(work, stopped_ns):
    assert hitch_at(work.report()["streams"][0], stopped_ns)["cause"]["kind"] == "stopped"
    assert all(stall["recorder_starved_ns"] < 300e6 for stall in work.report()["stalls"])


def test_a_program_that_is_stopped_with_its_recorder_is_said_to_be(work, hangs):
    with work.start(work.executable, "run", "-o", "run.judder", hangs, "until_told", stdin=subprocess.PIPE) as run:
        stopped_ns = stop_for_a_while(run.pid, int(run.stdout.readline()))
        run.communicate("\n")
    assert_stopped(work, stopped_ns)


def test_so_is_one_whose_recorder_is_not_its_parent(work, hangs):
    with (
        work.start(hangs, "until_told", stdin=subprocess.PIPE) as program,
        work.start(work.executable, "attach", "-o", "run.judder", int(program.stdout.readline())) as recorder,
    ):
        assert "recording hangs" in recorder.stderr.readline()
        time.sleep(0.3)
        stopped_ns = stop_for_a_while(recorder.pid, program.pid)
        program.communicate("\n")
        assert recorder.wait() == 0
    assert_stopped(work, stopped_ns)


def test_a_recorder_that_was_held_up_alone_is_no_sign_of_a_starved_machine(work, hangs):
    command = [work.executable, "run", "-o", "run.judder", "--stall", "1s", hangs, "deadlock"]
    with work.start(*command) as run:
        run.stdout.readline()
        time.sleep(0.2)
        run.send_signal(signal.SIGSTOP)
        time.sleep(1.5)
        run.send_signal(signal.SIGCONT)
        assert re.search(r"The recorder woke 1\.\d+ s late\.", run.stderr.readline())
