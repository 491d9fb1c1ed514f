"""Each version of Lua, as its stock interpreter and as a library, and on programs from Debian's packages."""

import luas
import pytest

LUAS = ["lua5.1", "lua5.2", "lua5.3", "lua5.4", "luajit"]


@pytest.mark.parametrize("lua", LUAS)
def test_the_stock_interpreter(work, lua):
    luas.check_stacks(work, luas.as_interpreter(work, lua))
    luas.check_shares(work, [lua])


@pytest.mark.parametrize("lua", LUAS)
def test_the_library(work, lua):
    command = luas.as_library(work, lua)
    luas.check_stacks(work, command)
    luas.check_counts(work, command)
    luas.check_pause(work, command)


@pytest.mark.parametrize(("lua", "flags"), [("lua5.4-c++", []), ("lua5.1", ["-u"]), ("luajit", ["-u"])])
def test_a_library_that_throws_exceptions_or_is_called_with_no_protection(work, lua, flags):
    luas.check_stacks(work, luas.as_library(work, lua) + flags)


def test_a_lua_that_is_linked_into_the_program_keeps_the_programs_frames(work):
    headers = [flag for flag in work.package_flags("lua5.4") if flag.startswith("-I")]
    flags = ["-DPROGRAM", *headers, "-rdynamic", "-l:liblua5.4.a", "-lm"]
    command = [work.build(luas.SCRIPTS / "host.c", *flags, packages=["judder"])]
    luas.check_counts(work, command)
    work.record(*command, luas.SCRIPTS / "stacks.lua")
    stack = next(stack for stack in luas.stacks_of_waits(work) if "scenes.method" in stack)
    expected = ["main", "scenes.method", "Actor.think", *luas.SLEEP]
    assert [name for name in stack if name in expected] == expected


@pytest.mark.parametrize("lua", LUAS)
def test_counts_equal_those_of_a_debug_hook(work, lua):
    expected = luas.witness(work, lua, "count", "dkjson", 1)
    work.record(lua, luas.SCRIPTS / "real_work.lua", "none", "dkjson", 1, flags=["--count-calls"])
    counted = {}
    for row in luas.profile_of(work)["functions"]:
        counted[luas.key_of(row)] = counted.get(luas.key_of(row), 0) + (row["calls"] or 0)
    del expected["other"], counted["other"]
    assert len(expected) > 10 and counted == expected


def test_love(work, x11):
    work.record("love", luas.SCRIPTS / "love", env=x11, flags=["--keep", "all"])
    stacks = {frame: [step["stack"] for step in luas.steps_of(work, frame, "cpu")] for frame in (10, 20)}
    assert any(stack[:2] == ["find_path", "love.update"] for stack in stacks[10])
    assert any({"love.image.newImageData", "load_portrait"} <= set(stack) for stack in stacks[20])
    assert "count_in_thread" in {row["name"] for row in luas.profile_of(work)["functions"]}
