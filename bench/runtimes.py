"""What sampling adds to the run time of a script, in each language runtime. RUNTIMES='guile python' chooses some."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from dotnet import compile_csharp
from rig import PROGRAMS, Invalid, Missing, Rig, Row, Word, interleave, tool

TURNS = 5
MOST_PERCENT = 3


@dataclass(frozen=True)
class Script:
    """A fixed piece of work of about 2 s, which prints `seconds` and the time that it took by its own clock."""

    command: Callable[[Rig], list[Word]]  # may build the script first, or raise Missing
    function: str  # one that the profile must have, to show that the script's frames were read


def java_command(rig: Rig) -> list[Word]:
    rig.run(tool("javac"), "-d", ".", PROGRAMS / "Script.java")
    return [tool("java"), "-cp", ".", "Script"]


def mono_command(rig: Rig) -> list[Word]:
    rig.run(tool("mcs"), "-optimize", "-out:Script.exe", PROGRAMS / "MonoScript.cs")
    return [tool("mono"), "Script.exe"]


RUNTIMES: dict[str, Script] = {
    "guile": Script(lambda _: [tool("guile-3.0"), PROGRAMS / "script.scm"], "fibonacci"),
    "java": Script(java_command, "Script.fibonacci"),
    "mono": Script(mono_command, "Script.Fibonacci"),
    "python": Script(lambda _: [tool("/usr/bin/python3"), PROGRAMS / "script.py"], "fibonacci"),
    "lua5.1": Script(lambda _: [tool("lua5.1"), PROGRAMS / "script.lua", "12"], "fibonacci"),
    "lua5.4": Script(lambda _: [tool("lua5.4"), PROGRAMS / "script.lua", "16"], "fibonacci"),
    "luajit": Script(lambda _: [tool("luajit"), PROGRAMS / "script.lua", "70"], "fibonacci"),
    "node": Script(lambda _: [tool("node"), PROGRAMS / "script.js"], "fibonacci"),
    "dotnet": Script(lambda rig: [*compile_csharp(PROGRAMS / "Script.cs", rig.folder)], "Script.Fibonacci"),
}


def measure(rig: Rig, name: str, script: Script) -> Row:
    command = script.command(rig)
    actions = {"with": partial(rig.run, *rig.recording(), *command), "without": partial(rig.run, *command)}
    best = {who: min(run["seconds"] for run in runs) for who, runs in interleave(TURNS, actions).items()}
    if script.function not in rig.run(rig.judder, "profile", "--json", "run.judder").output:
        raise Invalid(f"the profile of {name} lacks {script.function}")
    cost = rig.report()["cost"]
    detail = f"{best['without']:.2f} s alone; {100 * cost['program_ns'] / cost['over_ns']:.2f}% by judder's own timing"
    return Row(f"{name}, time added", 100 * (best["with"] / best["without"] - 1), "%", detail, MOST_PERCENT)


def sampling_cost(rig: Rig) -> Iterator[Row | str]:
    chosen = os.environ.get("RUNTIMES", "").split()
    for name, script in RUNTIMES.items():
        if chosen and not any(name.startswith(start) for start in chosen):
            continue
        try:
            yield measure(rig, name, script)
        except Missing as reason:
            yield f"Skipped {name}: {reason}"
