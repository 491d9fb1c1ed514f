"""judder run on Python scripts. tests/heavy/test_python_versions.py runs these on the other versions."""

import json
import re
import shutil

import pytest
from harness import PROGRAMS, hitch_at, wait_until

SCRIPTS = PROGRAMS / "python"


@pytest.fixture
def python(prefix):
    """The words that start an interpreter which can import judder."""
    return ["env", f"PYTHONPATH={prefix}/lib/judder/python", "/usr/bin/python3"]


def script_frames(cause):
    pairs = zip(cause["stack"], cause["locations"], strict=True)
    return [f"{name}:{place['line']}" for name, place in pairs if place["module"] == "[script]"]


@pytest.mark.sanitized
def test_stacks_are_those_that_python_gives(work, python):
    lines = work.record(*python, SCRIPTS / "shapes.py", flags=["--keep", "all"]).stdout.splitlines()
    report = work.report()
    stream = report["streams"][0]
    stacks = [script_frames(group["cause"]) for group in stream["causes"] if group["cause"]["kind"] == "sleep"]
    assert len(lines) == 6 and not report["notes"]
    for line in lines:
        time_ns, *expected = line.split()
        # A machine that is busy enough may hold a frame up for longer than its sleep does.
        if hitch_at(stream, int(time_ns))["cause"]["kind"] == "sleep":
            assert expected in stacks
    assert stacks

    hang = next(stall for stall in report["stalls"] if stall["start_ns"] < int(time_ns) < stall["end_ns"])
    assert hang["threads"][0]["stack"][-len(expected) :] == [frame.split(":")[0] for frame in expected]


HOLDER = """
import re, threading, time, judder
PATTERN, go = re.compile("(a+)+b"), threading.Lock()

def check_name():
    go.acquire()
    PATTERN.match("a" * 80)

go.acquire()
threading.Thread(target=check_name).start()
for _ in range(5):
    time.sleep(0.01)
    judder.frame()
go.release()
while True:
    time.sleep(0.01)
"""


def test_a_stall_names_the_holder_of_the_interpreter_lock(work, python):
    errors = work.folder / "errors"
    command = [work.executable, "run", "-o", "run.judder", "--stall", "1s", "--", *python, "-c", HOLDER]
    with errors.open("w") as file, work.start(*command, stderr=file):
        wait_until(lambda: "Thread.run" in errors.read_text())
    dump = errors.read_text()
    assert re.search(r"waits on the interpreter lock \S+ held by check_name", dump), dump
    assert "check_name (<string>:7)" in dump


@pytest.mark.parametrize("flags", [["-X", "dev"], ["-I", "-S"]])
def test_a_script_cannot_tell(work, python, flags):
    command = [python[-1], *flags, SCRIPTS / "onlooker.py"]
    alone = work.run(*command, env={"PYTHONHASHSEED": "0"})
    recorded = work.record("sh", "-c", 'exec "$@" 2>errors', "sh", *command, env={"PYTHONHASHSEED": "0"})
    assert recorded.stdout == alone.stdout
    assert (work.folder / "errors").read_text() == alone.stderr == ""
    assert work.report()["pauses"]["collections"][2] >= 2


COLLECTS = """
import gc
gc.disable()
for generation in [0] * 7 + [1] * 5 + [2] * 3:
    gc.collect(generation)
print([stats["collections"] for stats in gc.get_stats()], flush=True)
import os
os._exit(0)
"""


def test_every_collection_is_a_pause(work, python):
    counted = json.loads(work.record(python[-1], "-c", COLLECTS).stdout)
    seen = work.report()["pauses"]["collections"]
    # Young ones come before the interpreter's first import too.
    assert seen[1:] == counted[1:] and 7 <= seen[0] <= counted[0]


def test_busy_threads_run_on_into_the_shutdown(work, python):
    result = work.record(python[-1], "-W", "ignore", SCRIPTS / "busy.py", 0.5, flags=["--sample-hz", "10000"])
    assert "recurse" in result.stdout and "corrupt" not in work.report()["losses"]


NAMES = """
import threading, time, judder

def present():
    for _ in range(3):
        time.sleep(0.01)
        judder.frame(threading.current_thread().name)

for name in [None, "a name that is too long"]:
    thread = threading.Thread(target=present, name=name)
    thread.start()
    thread.join()
"""


def test_threads_bear_their_names_or_their_targets(work, python):
    work.record(*python, "-c", NAMES, flags=["--keep", "all"])
    steps = [stream["frame"]["steps"][-1] for stream in work.report("--frame", 1)["streams"]]
    assert sorted(step["thread"] for step in steps) == ["a name that is ", "present"]


@pytest.mark.parametrize(
    ("disguise", "said"),
    [
        ("sys.version_info = (3, 15, 0)", "no module for CPython 3.15: it supports CPython 3.11 to 3.14"),
        ("sys.abiflags = 't'", "no module for free-threaded CPython 3."),
        ("pass", "was not built for this Python. In judder's sources, run: /usr/bin/python3 -m pip install"),
    ],
)
def test_with_no_module_the_import_says_why(work, disguise, said):
    package = work.prefix / "lib/judder/python/judder"
    shutil.copytree(package, work.folder / "judder", ignore=shutil.ignore_patterns("*.so"))
    done = work.run("/usr/bin/python3", "-c", f"import sys; {disguise}; import judder", status=1)
    assert said in done.stderr.splitlines()[-1] and "circular" not in done.stderr


def test_with_no_module_it_says_so(work, tmp_path):
    shutil.copytree(work.prefix, tmp_path / "bare", symlinks=True, ignore=shutil.ignore_patterns("_watch-*"))
    work.executable = tmp_path / "bare" / "bin" / "judder"
    result = work.record("/usr/bin/python3", "-c", "print(1)")
    assert result.stdout == "1\n" and "python3 ran a Python that judder has no module for" in result.stderr
