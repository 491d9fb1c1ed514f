"""What recording a Windows game costs, with Wine's server and all of its service processes.

WINE_SECONDS and WINE_TURNS shorten it, and WINEPREFIX names a prefix that is set up already.
"""

import contextlib
import ctypes
import os
import pathlib
import resource
import subprocess
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from rig import PROGRAMS, Rig, Row, Word, expect_count, interleave, median, tool
from whole_runs import x_server

PR_SET_CHILD_SUBREAPER = 36
QUIET = {"WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}
MARK = "JUDDER_BENCH_WINE"  # in the environment of each process that counts
START_UP_S = 4


@dataclass(frozen=True)
class Cost:
    cpu_s: float  # from start to exit
    playing_share: float  # of a core, while the game plays


def marked_cpu_s() -> dict[int, float]:
    """The CPU time so far of each process with the mark."""
    times = {}
    for folder in pathlib.Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"{MARK}=".encode() in (folder / "environ").read_bytes():
                times[int(folder.name)] = time.clock_gettime(~int(folder.name) << 3 | 2)  # as clock_getcpuclockid
    return times


def playing_share(seconds: float) -> float:
    time.sleep(START_UP_S)
    before, start_s = marked_cpu_s(), time.monotonic()
    time.sleep(seconds - START_UP_S)
    return sum(cpu_s - before.get(pid, 0) for pid, cpu_s in marked_cpu_s().items()) / (time.monotonic() - start_s)


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost_of(rig: Rig, command: list[Word], environment: Mapping[str, str], seconds: int = 0) -> Cost:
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
    share = playing_share(seconds) if seconds else 0
    expect_count("runs", not os.waitpid(adopter, 0)[1], 1)
    return Cost(children_cpu_s() - before_s, share)


def recording_cost(rig: Rig) -> Iterator[Row]:
    seconds, turns = int(os.environ.get("WINE_SECONDS", 30)), int(os.environ.get("WINE_TURNS", 3))
    compiler, source = tool("x86_64-w64-mingw32-gcc"), PROGRAMS / "windows" / "game.c"
    subprocess.run([compiler, "-O2", "-g", source, "-o", rig.folder / "game.exe", "-lopengl32", "-lgdi32"], check=True)
    command: list[Word] = [tool("wine"), "game.exe", seconds]
    with x_server() as display:
        environment = {
            **display,
            **QUIET,
            MARK: "1",
            "WINEPREFIX": os.environ.get("WINEPREFIX", str(rig.folder / "wine")),
        }
        if "WINEPREFIX" not in os.environ:
            cost_of(rig, ["wine", "wineboot", "--init"], environment)
        commands = {"without": command, "with": [*rig.recording(), *command]}
        runs = interleave(turns, {who: partial(cost_of, rig, commands[who], environment, seconds) for who in commands})
    report = rig.report()
    expect_count("frames", report["streams"][0]["frames"], 60 * seconds - 1)
    pairs = list(zip(runs["with"], runs["without"], strict=True))
    share = median(ours.playing_share - plain.playing_share for ours, plain in pairs)
    detail = f"of a core; {100 * median(plain.playing_share for plain in runs['without']):.1f}% alone"
    yield Row("a 60 Hz game with 4 busy threads, CPU added in play", 100 * share, "%", detail, 2)
    added_s = median(ours.cpu_s - plain.cpu_s for ours, plain in pairs)
    yield Row("  and once, as Wine starts and ends", added_s - share * seconds, "s")
