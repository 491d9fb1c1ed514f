"""Guile's procedures in causes, stall dumps, profiles and counts, and the module (judder)."""

import re
import subprocess

import pytest
from guiles import SCRIPTS, guile_command, profile_of
from harness import Workspace

GAME = ["update", "play"]


@pytest.fixture(scope="module")
def shelf(prefix, tmp_path_factory):
    """Keeps Guile's cache of compiled files from one test to the next."""
    return Workspace(prefix, tmp_path_factory.mktemp("guile"))


def play(work, scene, **options):
    work.record(*guile_command(work, "game.scm", scene), flags=["--keep", "all"], **options)
    return work.report("--frame", 10)["streams"][0]["frame"]["steps"]


@pytest.mark.parametrize("threshold", ["0", "-1"], ids=["jit", "interpreter"])
def test_work_is_in_the_innermost_procedure(shelf, threshold):
    steps = [step for step in play(shelf, "find-path", env={"GUILE_JIT_THRESHOLD": threshold}) if step["kind"] == "cpu"]
    adding = [step for step in steps if step["stack"][:4] == ["add-up", "find-path", *GAME]]
    assert sum(step["end_ns"] - step["start_ns"] for step in adding) > 150e6
    assert re.search(
        r"add-up \(game.scm:[4-6]\) < find-path", shelf.judder("report", "run.judder", "--frame", 10).stdout
    )
    assert not next(row for row in profile_of(shelf)["functions"] if row["name"] == "add-up")["incomplete_ns"]


@pytest.mark.sanitized
def test_a_wait_has_the_procedures_on_both_sides_of_a_primitive(shelf):
    stack = max(play(shelf, "rank-scores"), key=lambda step: step["end_ns"] - step["start_ns"])["stack"]
    assert stack[stack.index("save-game") - 1 :][:7] == [
        "usleep",
        "save-game",
        "compare-slowly",
        "sort",
        "rank-scores",
        *GAME,
    ]
    assert "save-game (game.scm:14) < compare-slowly" in shelf.judder("report", "run.judder", "--frame", 10).stdout


@pytest.mark.sanitized
def test_a_stall_dump_has_the_procedures_of_a_blocked_thread(shelf):
    command = [shelf.executable, "run", "-o", "run.judder", "--stall", "300ms", "--"]
    with shelf.start(*command, *guile_command(shelf, "game.scm", "ask-player"), stdin=subprocess.PIPE) as run:
        while "ask-player (game.scm:26)" not in (line := run.stderr.readline()):
            assert line
        run.communicate("yes\n")
    stack = shelf.report()["stalls"][-1]["threads"][0]["stack"]
    assert stack[stack.index("ask-player") :][:3] == ["ask-player", *GAME]


def test_calls_are_counted_exactly_and_the_module_shows_them(shelf):
    shelf.record(*guile_command(shelf, "counted.scm"))  # compiles it, which is slow while calls are counted
    done = shelf.record(*guile_command(shelf, "counted.scm"), flags=["--count-calls"])
    assert done.stdout.startswith("(#t #t)(#f #t)\n")
    shown = {name: int(calls) for calls, name in re.findall(r"% +\S+ +\S+ +\d+ +(\d+)  (\S+)", done.stdout)}
    wanted = {"fibonacci": 21891, "in-thread": 1234, "string-reverse": 1234, "fail": 3}
    assert {name: shown.get(name) for name in (*wanted, "forgotten", "outside")} == {
        **wanted,
        "forgotten": None,
        "outside": None,
    }
    assert re.search(r"fibonacci +\S*counted.scm:4\n", done.stdout)
    recorded = {row["name"]: row["calls"] for row in profile_of(shelf)["functions"]}
    assert {name: recorded[name] for name in (*wanted, "forgotten")} == {**wanted, "forgotten": 5}


def test_a_host_has_its_own_frames_among_the_procedures_and_survives_a_damaged_vm(shelf):
    host = shelf.build("guile/host.c", "-fno-optimize-sibling-calls", packages=["guile-3.0"])
    done = shelf.record(host, SCRIPTS / "hosted.scm", flags=["--sample-hz", "10000"], env={"GUILE_JIT_THRESHOLD": "0"})
    assert done.stdout == "4\n"
    folded = shelf.judder("export", "run.judder", "--format", "folded").stdout
    assert "main;outer;host-call;host_call;inner;host-work;host_work;work_for" in folded
    assert "work_among_nonsense" in folded
