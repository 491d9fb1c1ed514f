#!/usr/bin/env python3
"""Measures what judder costs, beside its peers and the floor. It needs an idle machine, and about 25 minutes."""

import argparse
import pathlib
import sys
import tempfile
from collections.abc import Callable, Iterator

import calls
import cycles
import events
import gpu
import left_on
import outside
import reading
import screen
import side_by_side
import system_work
import whole_runs
import wine
from rig import ROOT, Invalid, Missing, Rig, Row

import runtimes

PARTS: dict[str, tuple[str, Callable[[Rig], Iterator[Row | str]]]] = {
    "events": ("Traces and zones", events.traces_and_zones),
    "lines": ("A million printed lines", events.printed_lines),
    "calls": ("A counted call", calls.counted_calls),
    "mutex": ("A free mutex", events.free_mutex),
    "system": ("Calls of the C library", system_work.slowdowns),
    "cpu": ("Left on", whole_runs.always_on),
    "peers": ("Beside perf and MangoHud", side_by_side.whole_runs),
    "wakeups": ("Wake-ups", left_on.wake_ups),
    "mpv": ("A video player", left_on.player),
    "threads": ("A crowd of threads", left_on.waking_threads),
    "processes": ("A crowd of processes", left_on.sleeping_processes),
    "outside": ("Looking outside the program", outside.added_by_looking),
    "cycles": ("A control loop", cycles.control_loop),
    "screen": ("Following pictures to the screen", screen.added_by_following),
    "gpu": ("Timing the GPU", gpu.timing_cost),
    "sound": ("A sound callback", cycles.sound_callback),
    "doom": ("Chocolate Doom", whole_runs.doom),
    "runtimes": ("Sampling a script", runtimes.sampling_cost),
    "wine": ("Under Wine", wine.recording_cost),
    "memory": ("Shared memory in the program", whole_runs.program_memory),
    "size": ("The recording, at 60 Hz", whole_runs.recording_size),
    "report": ("judder report", reading.reports),
    "header": ("Compiling", reading.header),
    "strain": ("What hurts", whole_runs.what_hurts),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--build", type=pathlib.Path, default=ROOT / "build")
    parser.add_argument("--perf", action="store_true", help="let judder use perf, which most machines refuse")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")

    failures = 0
    with tempfile.TemporaryDirectory(prefix="judder-bench-") as folder:
        pathlib.Path(folder).chmod(0o755)
        rig = Rig(arguments.build.resolve(), pathlib.Path(folder), arguments.perf)
        for title, measure in (PARTS[name] for name in arguments.parts or PARTS):
            print(title, flush=True)
            try:
                for row in measure(rig):
                    print(row if isinstance(row, Row) else f" {row}", flush=True)
                    failures += isinstance(row, Row) and row.missed
            except Missing as reason:
                print(f" Skipped: {reason}")
            except Invalid as reason:
                print(f" NOT MEASURED: {reason}")
                failures += 1
    print(f"{failures} missed or not measured" if failures else "Every target that was measured holds")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
