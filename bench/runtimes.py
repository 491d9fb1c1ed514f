"""What sampling adds to the run time of a script, in each language runtime. RUNTIMES='guile python' chooses some."""

import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dotnet import compile_csharp
from rig import PROGRAMS, Invalid, Missing, Rig, Row, Word, median, tool

TURNS = 5
MOST_PERCENT = 3


@dataclass(frozen=True)
class Script:
    """A fixed piece of work of about 2 s."""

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


def cpu_ratio(rig: Rig, command: list[Word]) -> float:
    """Runs the script with judder and without at the same time on one core, so that a noisy host slows both alike."""
    core = max(os.sched_getaffinity(0))
    timed: list[Word] = ["bash", "-c", 'TIMEFORMAT="%U %S"; time "$@" >/dev/null', "-", "taskset", "-c", core, *command]
    runs = [
        subprocess.Popen(list(map(str, words)), cwd=rig.folder, env=rig.environment, stderr=subprocess.PIPE, text=True)
        for words in ([*rig.recording(), *timed], timed)
    ]
    printed = [run.communicate()[1] for run in runs]
    if any(run.returncode for run in runs):
        raise Invalid(f"{command[0]} failed: {printed}")
    ours, plain = (sum(map(float, text.split()[-2:])) for text in printed)
    return ours / plain


def measure(rig: Rig, name: str, script: Script) -> Row:
    command = script.command(rig)
    added = [100 * (cpu_ratio(rig, command) - 1) for _ in range(TURNS)]
    if script.function not in rig.run(rig.judder, "profile", "--json", "run.judder").output:
        raise Invalid(f"the profile of {name} lacks {script.function}")
    return Row(
        f"{name}, CPU time added", median(added), "%", f"from {min(added):.1f} to {max(added):.1f}", MOST_PERCENT
    )


def sampling_cost(rig: Rig) -> Iterator[Row | str]:
    chosen = os.environ.get("RUNTIMES", "").split()
    for name, script in RUNTIMES.items():
        if chosen and not any(name.startswith(start) for start in chosen):
            continue
        try:
            yield measure(rig, name, script)
        except Missing as reason:
            yield f"Skipped {name}: {reason}"
