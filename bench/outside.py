"""What it costs to look at other processes and at the machine, when there are many processes."""

import contextlib
import subprocess
from collections.abc import Iterator
from functools import partial

from rig import Rig, Row, interleave, median
from whole_runs import game

PROCESSES = 2000


@contextlib.contextmanager
def crowd() -> Iterator[None]:
    sleepers = [subprocess.Popen(["sleep", "3600"]) for _ in range(PROCESSES)]
    try:
        yield
    finally:
        for sleeper in sleepers:
            sleeper.kill()
            sleeper.wait()


def recorder_percent(rig: Rig, scene: str, seconds: int, *flags: str) -> float:
    rig.run(*rig.recording("--refresh", 60, *flags), game(rig), scene, seconds)
    return float(rig.report()["cost"]["recorder_cpu_ns"]) / seconds / 1e7


def added_by_looking(rig: Rig) -> Iterator[Row]:
    with crowd():
        for text, scene, most in ("frames on time", "steady", 0.1), ("a frame mostly overdue", "starving", 3):
            measure = partial(recorder_percent, rig, scene, 20)
            runs = interleave(3, {"with": measure, "without": partial(measure, "--no-outside")})
            added = median(ours - plain for ours, plain in zip(runs["with"], runs["without"], strict=True))
            yield Row(f"{PROCESSES:,} processes, {text}, CPU added", added, "%", "of a core", most)
