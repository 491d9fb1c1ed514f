"""A process of its own reads binaries for the recorder. Whatever happens to that helper costs only names."""

import ctypes
import os
import pathlib
import shutil
import signal
import subprocess

import pytest
from failures import STATUS, helper_of
from harness import wait_until

TROUBLE = "crashed or took too long"


@pytest.fixture
def mishaps(work):
    return work.build("mishaps.c", "-Wl,--build-id", packages=["judder"])


def bad_disk(work, name, mode):
    library = work.build("bad_disk.c", "-shared", "-fPIC")
    return {"LD_PRELOAD": str(library), "BAD_FILE": name, "BAD_READ": mode}


def split_off_debug_file(work, program):
    work.run("objcopy", "--only-keep-debug", program, "mishaps.debug")
    work.run("objcopy", "--strip-debug", "--add-gnu-debuglink=mishaps.debug", program)


def cause_of_the_freeze(work):
    """Of `mishaps flood 30`, whose recording must be whole."""
    report = work.report()
    assert report["complete"] and not report["losses"]
    (stream,) = [stream for stream in report["streams"] if stream["frames"] == 29]
    return max(stream["causes"], key=lambda row: row["lost_ns"])["cause"]


def has_ended(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


@pytest.mark.parametrize("mode", ["crash", "hang"])
def test_a_bad_debug_file_costs_lines(work, mishaps, mode):
    split_off_debug_file(work, mishaps)
    result = work.record(mishaps, "flood", 30, env=bad_disk(work, "/mishaps.debug", mode), status=STATUS)
    assert result.stdout == "done\n" and result.stderr.count(f"{mishaps} {TROUBLE}; its debug information") == 1
    cause = cause_of_the_freeze(work)
    assert cause["stack"][-1] == "main" and cause["stack"][-2].startswith("freeze_")
    assert not cause["locations"][-1]["line"]


def test_a_bad_library_costs_its_names(work, mishaps):
    result = work.record(mishaps, "flood", 30, env=bad_disk(work, "/libc.so.6", "crash"), status=STATUS)
    assert result.stdout == "done\n" and f"libc.so.6 {TROUBLE}; its code gets no names" in result.stderr
    cause = cause_of_the_freeze(work)
    assert cause["kind"] == "sleep" and "usleep" not in cause["stack"]


@pytest.mark.parametrize("mode", ["crash", "abort"])
def test_a_crash_of_the_recorder_itself_spares_the_program(work, mishaps, mode):
    # The recorder reads the program's header for itself, to learn whether the agent can enter.
    result = work.record(mishaps, "flood", 30, env=bad_disk(work, "/mishaps", mode), status=STATUS)
    assert result.stdout == "done\n" and "met a fault" in result.stderr and "only the first part" in result.stderr
    assert not work.report()["complete"]


@pytest.mark.parametrize("number", [signal.SIGABRT, signal.SIGSEGV])
def test_a_signal_that_is_sent_is_no_fault_of_the_thread_that_takes_it(work, number):
    script = "ulimit -c 0; echo running; exec sleep 60"
    with work.start(work.executable, "run", "-o", "run.judder", "--", "sh", "-c", script) as run:
        assert run.stdout.readline() == "running\n"

        def threads_that_take_it():
            for task in pathlib.Path(f"/proc/{run.pid}/task").iterdir():
                blocked = int((task / "status").read_text().split("SigBlk:")[1].split()[0], 16)
                if int(task.name) != run.pid and not blocked >> (number - 1) & 1:
                    yield int(task.name)

        thread = wait_until(lambda: min(threads_that_take_it(), default=None))
        assert ctypes.CDLL(None).tgkill(run.pid, thread, number) == 0
        assert run.wait(30) == -number
    assert work.report()["complete"]


def test_a_bad_file_does_not_spoil_a_folder_of_symbols(work, mishaps):
    (work.folder / "symbols").mkdir()
    for name in ("good", "bad"):
        work.run("objcopy", "--only-keep-debug", mishaps, f"symbols/{name}")
    work.run("strip", mishaps)
    work.record(mishaps, "flood", 30, status=STATUS)
    result = work.judder("report", "run.judder", "--symbols", "symbols", env=bad_disk(work, "/bad", "crash"))
    assert "freeze_" in result.stdout and f"symbols/bad {TROUBLE}" in result.stderr


def start_recording(work, *command):
    return work.start(work.executable, "run", "-o", "run.judder", "--", *command, stdin=subprocess.PIPE)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_helper_that_is_killed_or_stopped_is_replaced(work, mishaps, number):
    later = shutil.copy(mishaps, work.folder / "later")  # which is first read after the signal
    script = f"{mishaps} hitch >/dev/null; read go; exec {later} flood 30"
    with start_recording(work, "sh", "-c", script) as run:
        helper = wait_until(lambda: helper_of(run))
        os.kill(helper, number)
        out, _ = run.communicate("\n", timeout=60)
    assert (run.returncode, out) == (STATUS, "done\n") and has_ended(helper)
    assert cause_of_the_freeze(work)["stack"][-1] == "main"


def test_the_helper_is_spared_by_ctrl_c_and_ends_with_the_recorder(work, mishaps):
    for number, send in ((signal.SIGINT, os.killpg), (signal.SIGKILL, os.kill)):
        with start_recording(work, mishaps, "endless") as run:
            helper = wait_until(lambda: helper_of(run))
            assert os.getpgid(helper) == helper
            if number == signal.SIGKILL:
                os.kill(helper, signal.SIGSTOP)  # so that it cannot notice its socket close
            send(run.pid, number)
            _, err = run.communicate(timeout=60)  # which waits until nobody holds the pipes
            assert run.returncode == -number and TROUBLE not in err
            assert number == signal.SIGKILL or "saved run.judder" in err
            wait_until(lambda pid=helper: has_ended(pid))
