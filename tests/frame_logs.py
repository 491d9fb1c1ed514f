"""Frame logs whose late frames are known."""

import itertools


def write_log(work, name, late=(), frames=6000):
    """At 60 Hz. `late` counts from 0, so that it makes frame N + 1 late."""
    late = set(late)
    ticks = itertools.accumulate((1 + (index in late) for index in range(frames)), initial=0)
    (work.folder / name).write_text("time_s\n" + "".join(f"{tick / 60:.6f}\n" for tick in ticks))
    return name
