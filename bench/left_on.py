"""What judder costs once a program is under way: the recorder's wake-ups, and CPU time with a player and with crowds.

Each figure covers some seconds in the middle of a run, and comes from the kernel's counts for each thread.
"""

import contextlib
import pathlib
import subprocess
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from rig import Invalid, Rig, Row, Word, interleave, median, tool
from whole_runs import game, x_server

WARM_UP_S, MEASURED_S = 3, 6
SECONDS = WARM_UP_S + MEASURED_S + 1
RECORDER_NAMES = ("judder", "jd-witness")


@dataclass(frozen=True)
class Use:
    """Each is a rate: seconds of CPU time, or wake-ups, in a second."""

    cpu: float
    recorder_cpu: float
    recorder_wakes: float


def family(pid: int) -> Iterator[int]:
    yield pid
    for task in pathlib.Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):
            for child in (task / "children").read_text().split():
                yield from family(int(child))


def cpu_s(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # as clock_getcpuclockid


def wakes(pid: int) -> int:
    lines = (line for path in pathlib.Path(f"/proc/{pid}/task").glob("*/status") for line in path.open())
    return sum(int(line.split()[1]) for line in lines if line.startswith("voluntary_ctxt_switches"))


def use_of(rig: Rig, command: list[Word], environment: Mapping[str, str], warm_up_s: float = WARM_UP_S) -> Use:
    words, quiet = [str(word) for word in command], subprocess.DEVNULL
    environment = {**rig.environment, "JUDDER_ATTACH": "0", **environment}
    with subprocess.Popen(words, cwd=rig.folder, env=environment, stdout=quiet, stderr=quiet) as process:
        time.sleep(warm_up_s)
        pids = list(family(process.pid))
        ours = [pid for pid in pids if pathlib.Path(f"/proc/{pid}/comm").read_text().startswith(RECORDER_NAMES)]

        def totals() -> list[float]:
            return [sum(map(cpu_s, pids)), sum(map(cpu_s, ours)), sum(map(wakes, ours))]

        before, start_s = totals(), time.monotonic()
        time.sleep(MEASURED_S)
        after, passed_s = totals(), time.monotonic() - start_s
    if process.returncode:
        raise Invalid(f"{' '.join(words)} exited {process.returncode}")
    return Use(*((end - start) / passed_s for start, end in zip(before, after, strict=True)))


def added_cpu(rig: Rig, text: str, command: list[Word], most: float, environment: Mapping[str, str] = {}) -> Row:
    commands = {"without": command, "with": [*rig.recording(), *command]}
    runs = interleave(2, {who: partial(use_of, rig, commands[who], environment) for who in commands})
    added = median(ours.cpu - plain.cpu for ours, plain in zip(runs["with"], runs["without"], strict=True))
    recorder, alone = median(run.recorder_cpu for run in runs["with"]), median(run.cpu for run in runs["without"])
    detail = f"of a core; {100 * recorder:.2f}% in the recorder; {100 * alone:.1f}% alone"
    return Row(f"{text}, CPU added", 100 * added, "%", detail, most)


def crowd(rig: Rig, kind: str, count: int, hz: int) -> list[Word]:
    return [rig.build("crowd.c", *rig.with_judder), kind, count, SECONDS, hz]


def wake_ups(rig: Rig) -> Iterator[Row]:
    """Naming the first frames' stacks takes the first few seconds."""
    steady = use_of(rig, [*rig.recording(), game(rig), "steady", SECONDS + 3], {}, WARM_UP_S + 3)
    detail = f"{steady.recorder_wakes:.1f} a second, in {100 * steady.recorder_cpu:.2f}% of a core"
    yield Row("the recorder's wake-ups in each frame at 60 Hz", steady.recorder_wakes / 60, "", detail, 1)
    idle = use_of(rig, [*rig.recording(), "sleep", SECONDS + 3], {}, WARM_UP_S + 3)
    yield Row("  and in a second, when nothing presents", round(idle.recorder_wakes), "", most=2)


def player(rig: Rig) -> Iterator[Row]:
    pattern = f"testsrc=size=320x240:rate=60:duration={SECONDS}"
    rig.run(tool("ffmpeg"), "-y", "-f", "lavfi", "-i", pattern, "-pix_fmt", "yuv420p", "-c:v", "mpeg4", "clip.mp4")
    with x_server() as display:
        yield added_cpu(
            rig, "mpv at 60 fps", [tool("mpv"), "--no-config", "--ao=null", "--vo=x11", "clip.mp4"], 1, display
        )


def waking_threads(rig: Rig) -> Iterator[Row]:
    yield added_cpu(rig, "520 threads that each wake 10 times a second", crowd(rig, "threads", 520, 60), 3)


def sleeping_processes(rig: Rig) -> Iterator[Row]:
    yield added_cpu(rig, "1,000 sleeping processes", crowd(rig, "processes", 1000, 60), 1)
