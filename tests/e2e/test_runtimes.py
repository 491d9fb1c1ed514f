"""The runtime interface: the example that embeds Lua, and an interpreter that recurses in C."""

import json
import shutil
import subprocess

import pytest
from harness import PROGRAMS, ROOT, Workspace

RUNTIMES = PROGRAMS / "runtimes"
LUA = ROOT / "examples" / "lua"
SLEEP = ["sleep_until", "host_sleep", "host.sleep", "mark"]
HOST = ["update", "call_script", "play", "main"]
CALLBACK = ["host_repeat_call", "host.repeat_call"]

# Between `mark` and the scene's own function.
LUA_STACKS = {
    "after_error": [],
    "in_handler": ["error", "fail", "fail_deeply", "xpcall"],
    "after_nested_errors": [],
    "leaves_by_error": [],
    "after_error_in_host": [],
    "in_tail_calls": [],
    "after_tail_calls": [],
    "through_c": ["callback", *CALLBACK],
    "after_yield": [],
    "resumed_elsewhere": ["wait_a_turn", "actor", "coroutine.resume", "resume_actor", *CALLBACK],
    "nested_coroutines": ["wait_a_turn", "actor", "coroutine.resume", "outer_actor", "coroutine.resume"],
    "after_coroutine_failed": [],
    "after_coroutines_were_collected": [],
    "deep": ["descend"] * 101,
    "after_overflow": [],
}


@pytest.fixture(scope="module")
def shelf(prefix, tmp_path_factory):
    return Workspace(prefix, tmp_path_factory.mktemp("runtimes"))


@pytest.fixture(scope="module")
def lua_host(shelf):
    return shelf.build(LUA / "host.c", LUA / "frames.c", packages=["judder", "lua5.4"])


def stack_of_sleep(work, frame, stream=0):
    steps = work.report("--frame", frame)["streams"][stream]["frame"]["steps"]
    return next(step["stack"] for step in steps if step["kind"] == "sleep")


@pytest.fixture(scope="module")
def lua_stacks(shelf, lua_host):
    done = shelf.record(lua_host, RUNTIMES / "scenes.lua", flags=["--keep", "all"])
    return {scene: stack_of_sleep(shelf, frame) for frame, scene in map(str.split, done.stdout.splitlines())}


@pytest.mark.sanitized
@pytest.mark.parametrize("scene", LUA_STACKS)
def test_a_lua_stack_is_exact(lua_stacks, scene):
    assert lua_stacks[scene] == [*SLEEP, *LUA_STACKS[scene], scene, *HOST]


@pytest.mark.sanitized
def test_a_stack_that_is_too_deep_keeps_its_inner_end_or_says_that_it_could_not(lua_stacks):
    assert lua_stacks["deeper"] == [*SLEEP, *["descend"] * 126]
    assert lua_stacks["deepest"][-128:] == ["(deeper calls)", *["descend"] * 127]


@pytest.mark.parametrize("perf", ["0", None])
def test_work_is_blamed_on_the_scripts_function_and_calls_are_counted(work, lua_host, perf):
    work.record(lua_host, RUNTIMES / "busy.lua", env={"SCENE": "work", "JUDDER_PERF": perf})
    steps = work.report("--frame", 9)["streams"][0]["frame"]["steps"]
    crunching = [step for step in steps if step["kind"] == "cpu" and step["stack"] == ["crunch", "work", *HOST]]
    assert sum(step["end_ns"] - step["start_ns"] for step in crunching) > 200e6
    rows = {row["name"]: row for row in json.loads(work.judder("profile", "run.judder", "--json").stdout)["functions"]}
    assert [rows[name]["calls"] for name in ("add", "crunch", "update")] == [1234, 1, 20]
    assert 200e6 < rows["crunch"]["total_ns"] < 400e6


@pytest.mark.sanitized
def test_a_stall_dump_has_the_frames_of_a_blocked_script(work, lua_host):
    command = [work.executable, "run", "-o", "run.judder", "--stall", "500ms", lua_host, RUNTIMES / "busy.lua"]
    with work.start(*command, env={"SCENE": "hang"}, stdin=subprocess.PIPE) as run:
        while "ask_player (busy.lua:18)" not in (line := run.stderr.readline()):
            assert line
        _, summary = run.communicate("yes\n")
    assert " in ask_player (busy.lua:18) < ... < hang < update" in summary
    stack = work.report()["stalls"][-1]["threads"][0]["stack"]
    assert stack[stack.index("io.read") :] == ["io.read", "ask_player", "(anonymous)", "hang", *HOST]


@pytest.mark.sanitized
def test_frames_stand_among_those_of_an_interpreter_that_recurses(work):
    done = work.record(work.build("runtimes/interpreter.c", packages=["judder"]), flags=["--keep", "all"])
    assert done.stdout == "busy 1\nfree 1\n"
    outer = ["outer", "evaluate", "main"]
    assert stack_of_sleep(work, 1) == ["mark", "inner", "evaluate", "call_inner", *outer]
    assert stack_of_sleep(work, 2) == ["mark", "catch_error", *outer]
    assert stack_of_sleep(work, 3)[:5] == ["mark", "yield_and_mark", "task", "evaluate", "run_task"]
    assert stack_of_sleep(work, 4) == ["mark", "misuse", *outer]
    assert stack_of_sleep(work, 1, stream=1) == ["mark", "in_child", *outer]
    assert stack_of_sleep(work, 6) == ["mark", "(unknown)", "evaluate", "too_many_functions", *outer]
    assert "still named" in work.judder("stats", "run.judder", "--zones").stdout


def test_the_interface_compiles_out_in_cpp(work):
    source = shutil.copy(RUNTIMES / "interpreter.c", work.folder / "interpreter.cpp")
    program = work.build(source, "-DJD_DISABLE", f"-I{work.prefix}/include", f"-I{RUNTIMES}")
    assert "jd_" not in work.run("nm", program).stdout
    work.run(program)


@pytest.mark.sanitized
def test_the_frames_of_two_walkers_are_merged_in_the_order_of_their_calls(work):
    program = work.build(RUNTIMES / "two_walkers.c", f"-I{ROOT / 'src'}", packages=["judder"])
    work.record(program, flags=["--keep", "all"])
    stacks = [[name for name in stack_of_sleep(work, frame) if len(name) == 2] for frame in (1, 3)]
    assert stacks == [["b4", "a3", "b2", "a1"], ["a3", "a1"]]


def test_an_unknown_runtime_gets_native_frames_and_one_line(work):
    done = work.record("perl", "-e", "$sum += $_ for 1..2e6; select undef, undef, undef, 0.3")
    assert done.stderr.count("perl has Perl in it, whose scripts judder cannot see.") == 1
    assert work.report()["notes"] == [{"kind": "runtime_unknown", "subject": "perl"}]
    assert "perl_run" in work.judder("profile", "run.judder", "--json").stdout
