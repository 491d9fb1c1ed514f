"""Frame logs whose late frames are known."""

import itertools


def write_log(work, name, late=(), frames=6000):
    """At 60 Hz. `late` counts from 0, so that it makes frame N + 1 late."""
    late = set(late)
    ticks = itertools.accumulate((1 + (index in late) for index in range(frames)), initial=0)
    (work.folder / name).write_text("time_s\n" + "".join(f"{tick / 60:.6f}\n" for tick in ticks))
    return name


def write_gpu_log(work, name):
    """Four seconds at 50 Hz with GPU times, by a clock that starts at 100 s."""
    rows = "".join(f"game.exe,{100 + index / 50:.2f},20,9\n" for index in range(1, 201))
    (work.folder / name).write_text("Application,TimeInSeconds,MsBetweenPresents,MsGPUBusy\n" + rows)
    return name
