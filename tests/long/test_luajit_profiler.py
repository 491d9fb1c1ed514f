"""judder against LuaJIT's own profiler, on programs from Debian's packages."""

import collections
import json

import luas
import pytest


def add_up(nodes, owner, times):
    """LuaJIT's profiler gives the time of C functions and of the compiler to the Lua function below. It says when
    a sample was in the collector, but by then the script has moved on, so the collector is compared as a whole."""
    for node in nodes:
        key = luas.key_of(node) if node["module"] == "[script]" and node["line"] else owner
        key = "collector" if node["name"] == "(garbage collector)" else key
        times[key] += node["self_ns"]
        add_up(node.get("children", []), key, times)


def percentages(amounts):
    return collections.Counter({key: 100 * amount / sum(amounts.values()) for key, amount in amounts.items()})


@pytest.mark.parametrize(("program", "rounds"), [("dkjson", 2000), ("luacheck", 150)])
def test_the_top_functions_have_the_same_shares(work, program, rounds):
    theirs = percentages(luas.witness(work, "luajit", "profile", program, rounds))
    work.record("luajit", luas.SCRIPTS / "real_work.lua", "none", program, rounds, timeout=600)
    times = collections.Counter()
    add_up(json.loads(work.judder("profile", "run.judder", "--json", "--tree", "--all").stdout)["tree"], "other", times)
    ours = percentages(times)
    differences = {}
    for key, _ in (theirs + ours).most_common(10):
        print(f"{ours[key]:5.1f} {theirs[key]:5.1f}  {key}")
        differences[key] = abs(ours[key] - theirs[key])
    assert max(differences.values()) <= 5
