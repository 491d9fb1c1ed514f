"""Lua 5.4 and LuaJIT, unmodified. tests/heavy/test_lua_versions.py has more, and the other versions."""

import subprocess

import luas
import pytest

LUAS = ["lua5.4", "luajit"]


@pytest.mark.sanitized
@pytest.mark.parametrize("lua", LUAS)
def test_stacks_are_exact_and_a_stall_dump_has_them(work, lua):
    luas.check_stacks(work, luas.as_interpreter(work, lua))

    command = [work.executable, "run", "-o", "run.judder", "--stall", "300ms", lua, luas.SCRIPTS / "ask.lua"]
    with work.start(*command, stdin=subprocess.PIPE) as run:
        while "ask_player (ask.lua:5)" not in (line := run.stderr.readline()):
            assert line
        run.communicate("yes\n")
    stack = work.report()["stalls"][-1]["threads"][0]["stack"]
    assert stack[stack.index("io.read") :][:5] == ["io.read", "ask_player", "dialogue", "(coroutine)", "(main chunk)"]


def test_an_unknown_version_gets_one_line(work):
    done = work.record(work.build(luas.SCRIPTS / "future.c", "-rdynamic"))
    assert done.stderr.count("future ran a Lua that judder cannot read") == 1


def test_a_script_that_replaces_the_counting_hook_is_noticed(work):
    script = "debug.sethook() local deadline = os.clock() + 0.1 while os.clock() < deadline do end"
    work.record("lua5.4", "-e", script, flags=["--count-calls"])
    assert luas.profile_of(work)["calls_lost"]


def test_counting_calls_says_when_it_counted_none(work):
    assert "counted nothing" not in work.record("lua5.4", "-e", "(function() end)()", flags=["--count-calls"]).stderr
    assert "--count-calls counted nothing" in work.record("true", flags=["--count-calls"]).stderr
    assert "--count-calls counted nothing" in work.judder("profile", "run.judder").stdout
