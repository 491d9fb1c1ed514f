#!/usr/bin/env python3
"""Records scenes whose late frames have known causes, and scores what judder says of them. See docs/causes.md."""

import argparse
import collections
import dataclasses
import itertools
import json
import pathlib
import re
import subprocess
import tempfile
from typing import Any

SCENES = {
    "plain": "Big hitches of four kinds",
    "edge": "At the edge of its budget",
    "producer": "A producer two frames ahead",
    "pool": "Eight numbered workers",
    "menu": "A menu, then a level",
    "small": "Five small costs",
    "two": "Two causes",
    "spin": "Spinning for a job",
    "poll": "Polling for a job",
    "healthy": "Healthy",
}
PERIOD_NS = 1e9 / 60
# A queue lets a cause begin this long before the frame that it makes late.
LOOK_BACK_NS = 3 * PERIOD_NS
LEAST_DISTURBANCE_NS = 500_000
# The stack of such a cause says where a thread was, and blames nothing.
BLAMELESS_KINDS = {"unknown", "preempted", "stopped", "oversleep", "wake latency"}

Score = collections.Counter[str]


@dataclasses.dataclass
class LateFrame:
    start_ns: int
    end_ns: int
    extra_ns: dict[str, int]  # by function
    run_delay_ns: int

    @property
    def is_disturbed(self) -> bool:
        return self.run_delay_ns > max(LEAST_DISTURBANCE_NS, sum(self.extra_ns.values()) / 4)


def late_frames(printed: str) -> list[LateFrame]:
    """From the lines that truth.h describes."""
    lines = [line.split() for line in printed.splitlines()]
    presents = [(int(line[1]), int(line[2])) for line in lines if line[0] == "frame"]
    extras = [(int(line[1]), line[2], int(line[3])) for line in lines if line[0] == "extra"]
    late = []
    for (start_ns, _), (end_ns, delay_ns) in itertools.pairwise(presents):
        if end_ns - start_ns < 1.5 * PERIOD_NS:
            continue
        inside = [each for each in extras if start_ns <= each[0] < end_ns]
        causes = inside or [each for each in extras if start_ns - LOOK_BACK_NS <= each[0] < start_ns]
        since_ns = min([start_ns, *(time_ns for time_ns, _, _ in causes)])
        delay_ns -= max((delay for time_ns, delay in presents if time_ns <= since_ns), default=0)
        late.append(LateFrame(start_ns, end_ns, {function: ns for _, function, ns in causes}, delay_ns))
    return late


def blamed_functions(value: Any) -> set[str]:
    """The scene's functions anywhere in a hitch's JSON, but for the waits on the way to a cause."""
    if isinstance(value, str):
        return set(re.findall(r"\bdo_\w+", value))
    if isinstance(value, dict):
        is_blameless = value.get("kind") in BLAMELESS_KINDS and not value.get("extra_work_ns")
        value = [] if is_blameless else [inner for key, inner in value.items() if key not in ("via", "path")]
    return {name for inner in value for name in blamed_functions(inner)} if isinstance(value, list) else set()


def shares_of(frame: LateFrame, blamed: set[str]) -> dict[str, float]:
    if frame.is_disturbed:
        return {"disturbed": 1}
    if blamed - frame.extra_ns.keys():
        return {"wrong": 1}
    # Each function that would make the frame late by itself must be named. Of smaller costs, any will do.
    needed = {function for function, ns in frame.extra_ns.items() if ns > PERIOD_NS}
    right = len(blamed & needed) / len(needed) if needed else float(bool(blamed))
    return {"right": right, "none": 1 - right}


def score(frames: list[LateFrame], hitches: list[dict[str, Any]]) -> Score:
    """Lost time in ns by outcome, and the number of late frames. A late frame that judder missed has no function."""
    total = Score(frames=len(frames))
    for frame in frames:
        middle_ns = (frame.start_ns + frame.end_ns) // 2
        blamed = blamed_functions([hitch for hitch in hitches if hitch["start_ns"] <= middle_ns < hitch["end_ns"]])
        for outcome, share in shares_of(frame, blamed).items():
            total[outcome] += round(share * (frame.end_ns - frame.start_ns - PERIOD_NS))
    return total


def record(build: pathlib.Path, folder: pathlib.Path, scene: str, seed: int, frames: int) -> Score:
    judder, recording = build / "bin" / "judder", folder / f"{scene}-{seed}.judder"
    program = [str(word) for word in (build / "bin" / "bench_scenes", scene, seed, frames)]
    printed = subprocess.check_output([judder, "run", "-q", "--no-perf", "-o", recording, "--", *program], text=True)
    streams = json.loads(subprocess.check_output([judder, "report", "--json", recording]))["streams"]
    return score(late_frames(printed), [hitch for stream in streams for hitch in stream["hitches"]])


def print_row(title: str, *cells: str) -> None:
    print(f"{title:30}" + "".join(f"{cell:>13}" for cell in cells), flush=True)


def print_score(title: str, total: Score) -> None:
    scored_ns = total["right"] + total["none"] + total["wrong"]
    shares = [f"{total[outcome] / scored_ns:.1%}" if scored_ns else "-" for outcome in ("right", "none", "wrong")]
    print_row(title, str(total["frames"]), f"{total['disturbed'] / 1e6:.0f} ms", f"{scored_ns / 1e6:.0f} ms", *shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"any of {', '.join(SCENES)}; by default all")
    parser.add_argument("--build", type=pathlib.Path, default="build")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--frames", type=int, default=240, help="in each scene")
    parser.add_argument("--keep", type=pathlib.Path, metavar="FOLDER", help="where to leave the recordings")
    options = parser.parse_args()
    if unknown := set(options.scenes) - SCENES.keys():
        parser.error(f"there is no scene {', '.join(sorted(unknown))}")

    print(f"Lost time by the function that judder names, with no perf. Seed {options.seed}.\n")
    print_row("", "late frames", "disturbed", "scored", "right", "none", "wrong")
    overall = Score()
    with tempfile.TemporaryDirectory() as scratch:
        for scene in options.scenes or SCENES:
            total = record(options.build, options.keep or pathlib.Path(scratch), scene, options.seed, options.frames)
            print_score(SCENES[scene], total)
            overall += total
    print_score("All", overall)
    if overall["disturbed"] > overall["right"] + overall["none"] + overall["wrong"]:
        print("\nThe machine disturbed most of the late frames. Run this again when it is idle.")


if __name__ == "__main__":
    main()
