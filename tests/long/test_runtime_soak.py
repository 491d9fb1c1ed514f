"""Each runtime survives three minutes of sampling at the top rate, with threads or coroutines and heavy allocation."""

import json
import os

import managed
import pytest
from dotnet import compile_csharp
from harness import PROGRAMS

SECONDS = int(os.environ.get("SOAK_SECONDS", "180"))

# By runtime: a function from the workspace to a command, and some functions that the profile must have. The command
# gets the seconds as one more argument, checks its own results, and fails if any is wrong.
SOAKS = {
    **{
        lua: (lambda _, lua=lua: [lua, PROGRAMS / "lua" / "soak.lua"], {"worker", "descend", "grow_tree", "table.sort"})
        for lua in ("lua5.1", "lua5.4", "luajit")
    },
    "guile": (
        lambda _: ["guile-3.0", PROGRAMS / "guile" / "busy.scm"],
        {"recurse", "garbage", "callbacks", "compile", "(garbage collector)"},
    ),
    "java": (
        lambda work: ["java", "-Xmx256m", "-cp", managed.compile_java(work.folder, "Busy"), "Busy"],
        {"Busy.recurse", "Busy.allocate", "Busy$Plugin.getAsInt"},
    ),
    "mono": (
        lambda work: ["mono", managed.compile_csharp(work.folder, "Busy")],
        {"Busy.Recurse", "Busy.Allocate", "Busy.Fail"},
    ),
    "python": (
        lambda _: ["/usr/bin/python3", "-W", "ignore", PROGRAMS / "python" / "busy.py"],
        {"recurse", "nested", "Node.__init__"},
    ),
    "node": (lambda _: ["node", PROGRAMS / "runtimes" / "churn.cjs"], {"buildTree", "countNodes", "runFreshCode"}),
    "dotnet": (
        lambda work: compile_csharp(PROGRAMS / "runtimes" / "Churn.cs", work.folder),
        {"Churn.BuildTree", "Churn.CountNodes", "Churn.RunFreshCode"},
    ),
}


@pytest.mark.parametrize("runtime", SOAKS)
def test_sampling_at_the_top_rate(work, runtime):
    command, functions = SOAKS[runtime]
    done = work.record(*command(work), SECONDS, flags=["--sample-hz", "10000"], timeout=SECONDS + 300)
    profile = json.loads(work.judder("profile", "run.judder", "--json").stdout)
    losses = work.report()["losses"]
    print(done.stdout, profile["samples"], "samples", losses)
    assert functions <= {row["name"] for row in profile["functions"]}
    assert profile["samples"] > 10 * SECONDS
    assert not losses.get("corrupt")
