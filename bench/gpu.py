"""What --gpu adds to a frame, beyond judder run alone, on Mesa's software drivers under an X server of its own."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from rig import Invalid, Rig, Row, Word, interleave, median, tool
from whole_runs import x_server

PROGRAMS = {
    "glmark2": "-s 640x480 -b shadow:nframes={}",
    "vkcube": "--c {} --width 640 --height 480 --present_mode 0",
}


def play(rig: Rig, display: dict[str, str], command: list[Word], *flags: str) -> tuple[float, float]:
    """The median frame in ms, and the CPU time of the program and the recorder in s."""
    cpu_s = rig.run(*rig.recording(*flags), *command, env=display).cpu_s
    timing = rig.report()["streams"][0]["timing_ms"]
    if flags and not timing["gpu"]:
        raise Invalid(f"{command} got no GPU times")
    return float(timing["interval"]["p50"]), cpu_s


def added_to_interval(rig: Rig, display: dict[str, str], program: str) -> Row:
    measure = partial(play, rig, display, [tool(program), *PROGRAMS[program].format(80).split()])
    runs = interleave(21, {"with": partial(measure, "--gpu"), "without": measure})
    added = sorted(100 * (ours[0] / plain[0] - 1) for ours, plain in zip(runs["with"], runs["without"], strict=True))
    frame_ms = median(plain[0] for plain in runs["without"])
    detail = f"of {frame_ms:.2f} ms; quartiles {added[len(added) // 4]:.0f} and {added[len(added) * 3 // 4]:.0f}"
    return Row(f"{program}, added to a frame", median(added), "%", detail, 3)


def added_to_cpu_time(rig: Rig, display: dict[str, str], program: str) -> Row:
    """Both run at once on one core, so that a change in the machine's speed slows them alike."""
    core = max(os.sched_getaffinity(0))
    command: list[Word] = ["taskset", "-c", core, tool(program), *PROGRAMS[program].format(600).split()]
    twin = Rig(rig.build_folder, rig.folder / f"beside-{program}", perf=False)
    twin.folder.mkdir()
    twin.environment = rig.environment
    added = []
    with ThreadPoolExecutor() as pool:
        for _ in range(3):
            ours, plain = pool.submit(play, rig, display, command, "--gpu"), pool.submit(play, twin, display, command)
            added.append(100 * (ours.result()[1] / plain.result()[1] - 1))
    return Row(f"{program}, added to its CPU time", median(added), "%", most=3)


def timing_cost(rig: Rig) -> Iterator[Row]:
    with x_server("-screen", "0", "800x600x24") as display:
        for program in PROGRAMS:
            yield added_to_interval(rig, display, program)
            yield added_to_cpu_time(rig, display, program)
