"""How much longer ordinary calls of the C library take under the agent."""

from collections.abc import Iterator
from functools import partial

from rig import Rig, Row, interleave, median

TURNS = 7
# The words for each, and the most percent by which it may be slower.
WORKS = {
    "read": ("a read of 64 bytes from a cached file", 8),
    "pipe": ("a pipe's round trip", 8),
    "thread": ("starting and joining a thread", 20),
    "spawn": ("posix_spawn of /bin/true, and waiting", 20),
    "fork": ("fork, and waiting", 30),
}


def slowdowns(rig: Rig) -> Iterator[Row]:
    program = rig.build("system_work.c")
    for work, (text, most) in WORKS.items():
        recorded, alone = partial(rig.run, *rig.recording(), program, work), partial(rig.run, program, work)
        runs = interleave(TURNS, {"with": recorded, "without": alone})
        ours, plain = (median(run["ns"] for run in runs[who]) for who in ("with", "without"))
        yield Row(f"{text}, slower by", 100 * (ours / plain - 1), "%", f"{ours:,.0f} ns against {plain:,.0f}", most)
