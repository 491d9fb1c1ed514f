"""What recording a Windows game costs, with Wine's server and all of its service processes.

WINE_SECONDS and WINE_TURNS shorten it, and WINEPREFIX names a prefix that is set up already.
"""

import contextlib
import ctypes
import os
import resource
import subprocess
from collections.abc import Iterator, Mapping
from functools import partial

from rig import PROGRAMS, Rig, Row, Word, expect_count, interleave, median, tool
from whole_runs import x_server

PR_SET_CHILD_SUBREAPER = 36
QUIET = {"WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_s_of_all(rig: Rig, command: list[Word], environment: Mapping[str, str]) -> float:
    """Wine's processes leave their parents. So a child of this process adopts them, and waits for the last."""
    before_s = children_cpu_s()
    adopter = os.fork()
    if not adopter:
        status = 1
        try:
            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
            rig.run(*command, env=environment)
            with contextlib.suppress(ChildProcessError):
                while True:
                    os.wait()
            status = 0
        finally:
            os._exit(status)
    expect_count("runs", not os.waitpid(adopter, 0)[1], 1)
    return children_cpu_s() - before_s


def recording_cost(rig: Rig) -> Iterator[Row]:
    seconds, turns = int(os.environ.get("WINE_SECONDS", 30)), int(os.environ.get("WINE_TURNS", 3))
    compiler, source = tool("x86_64-w64-mingw32-gcc"), PROGRAMS / "windows" / "game.c"
    subprocess.run([compiler, "-O2", "-g", source, "-o", rig.folder / "game.exe", "-lopengl32", "-lgdi32"], check=True)
    command: list[Word] = [tool("wine"), "game.exe", seconds]
    with x_server() as display:
        environment = {**display, **QUIET, "WINEPREFIX": os.environ.get("WINEPREFIX", str(rig.folder / "wine"))}
        if "WINEPREFIX" not in os.environ:
            cpu_s_of_all(rig, ["wine", "wineboot", "--init"], environment)
        commands = {"without": command, "with": [*rig.recording(), *command]}
        runs = interleave(turns, {who: partial(cpu_s_of_all, rig, commands[who], environment) for who in commands})
    report = rig.report()
    expect_count("frames", report["streams"][0]["frames"], 60 * seconds - 1)
    added_s = median(ours - plain for ours, plain in zip(runs["with"], runs["without"], strict=True))
    detail = f"of a core, over {seconds} s; {100 * median(runs['without']) / seconds:.1f}% alone"
    yield Row("a 60 Hz game with 4 busy threads, CPU added", 100 * added_s / seconds, "%", detail, 2)
