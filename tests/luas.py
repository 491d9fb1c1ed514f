"""What every Lua must show under judder. A Lua is named as its interpreter and its pkg-config file are."""

import json

import pytest
from harness import PROGRAMS

SCRIPTS = PROGRAMS / "lua"
SLEEP = ["mark", "host.sleep", "host_sleep"]
ELSEWHERE = ["run_text", "(main chunk)", "elsewhere", "host.sleep", "host_sleep"]

# What follows the scene's own function, outermost first.
STACKS = {
    "global": ["global_function", *SLEEP],
    "method": ["Actor.think", *SLEEP],
    "anonymous": ["each", "(anonymous)", *SLEEP],
    "inner_local": ["each", "helper", *SLEEP],
    "tail_call": ["last_step", *SLEEP],
    "vararg": ["any_arguments", *SLEEP],
    "metamethod": ["Lazy.__index", *SLEEP],
    "after_error": SLEEP,
    "in_handler": ["xpcall", "fail", "error", *SLEEP],
    "sort": ["table.sort", "compare", *SLEEP],
    "through_c": ["host.call", "host_call", "called_back", *SLEEP],
    "coroutines": ["coroutine.resume", "herder", "(coroutine)", "walker", *SLEEP],
    "resumed_by_c": ["host.resume", "host_resume", "called_back", *SLEEP],
    "other_state": ["host.run_in_new_state", "host_run_in_new_state", *ELSEWHERE],
    "deep": [*["descend"] * 100, *SLEEP],
}


def as_interpreter(work, lua):
    """The stock interpreter, which finds the module `host` in its folder."""
    headers = [flag for flag in work.package_flags(lua) if flag.startswith("-I")]
    work.build(SCRIPTS / "host.c", "-shared", "-fPIC", *headers, packages=["judder"], name="host.so")
    return [lua]


def as_library(work, lua):
    return [work.build(SCRIPTS / "host.c", "-DPROGRAM", packages=["judder", lua])]


def profile_of(work):
    return json.loads(work.judder("profile", "run.judder", "--json").stdout)


def stacks_of_waits(work):
    """Outermost first, without the thread's name and the kind of wait."""
    lines = work.judder("export", "run.judder", "--format", "folded", "--off-cpu").stdout.splitlines()
    stacks = [line.rpartition(" ")[0].split(";")[1:-1] for line in lines]
    return [stack for stack in stacks if "host_sleep" in stack]


def check_stacks(work, command):
    work.record(*command, SCRIPTS / "stacks.lua")
    stacks = stacks_of_waits(work)
    found = {}
    for stack in stacks:
        for place, name in enumerate(stack):
            if name.startswith("scenes."):
                assert stack[place - 1] == "(main chunk)"
                found[name.removeprefix("scenes.")] = stack[place + 1 :]
    assert found == STACKS
    assert ELSEWHERE in [stack[-len(ELSEWHERE) :] for stack in stacks if "host.run_in_new_state" not in stack]
    assert ["[incomplete]", *["descend"] * 126, *SLEEP] in stacks


def check_shares(work, command):
    assert "hook\tfalse" in work.record(*command, SCRIPTS / "work.lua").stdout
    rows = {row["name"]: row for row in profile_of(work)["functions"]}
    assert (rows["heavy"]["file"], rows["heavy"]["line"]) == (str(SCRIPTS / "work.lua"), 19)
    # A sample gets all the time since the one before, which on a busy machine may be several ticks.
    assert rows["heavy"]["total_ns"] == pytest.approx(180e6, abs=70e6)
    assert rows["light"]["total_ns"] == pytest.approx(80e6, abs=70e6)
    assert rows["actor"]["total_ns"] >= rows["light"]["total_ns"]
    assert rows["heavy"]["self_ns"] > 0


def check_counts(work, command):
    done = work.record(*command, SCRIPTS / "work.lua", flags=["--count-calls"])
    own = {name: int(count) for name, count in map(str.split, done.stdout.splitlines()) if name != "hook"}
    profile = profile_of(work)
    counted = {row["name"]: row["calls"] for row in profile["functions"]}
    assert len(own) == 6 and {name: counted[name] for name in own} == own
    assert (counted["pcall"], counted["coroutine.yield"]) == (3000, 1000)
    assert not profile["calls_lost"]


def steps_of(work, frame, kind):
    return [step for step in work.report("--frame", frame)["streams"][0]["frame"]["steps"] if step["kind"] == kind]


def check_pause(work, command):
    cpu_ns = float(work.record(*command, SCRIPTS / "collect.lua", flags=["--keep", "all"]).stdout) * 1e9
    paused = steps_of(work, 11, "pause")
    assert sum(step["end_ns"] - step["start_ns"] for step in paused) > cpu_ns / 5
    assert any("free_level" in step["stack"] for step in paused)
    assert not steps_of(work, 13, "pause")


def witness(work, lua, kind, program, rounds):
    lines = work.run(lua, SCRIPTS / "real_work.lua", kind, program, rounds).stdout.splitlines()
    return {key: int(number) for key, number in map(str.split, lines)}


def key_of(row):
    is_packaged = (row["file"] or "").startswith("/usr/share") and row["name"] != "(main chunk)"
    return f"{row['file']}:{row['line']}" if is_packaged else "other"
