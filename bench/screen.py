"""What it costs the program to have each picture followed to the screen. Wayland is the only costly way."""

from collections.abc import Iterator
from functools import partial

from rig import ROOT, Rig, Row, expect_count, interleave, median, package_flags

FRAMES = 150


def frame_us(rig: Rig, flags: list[str], words: list[str]) -> float:
    """The CPU time of one frame on the program's thread, under a stand-in compositor in another process."""
    libraries = [*package_flags("wayland-client"), *package_flags("wayland-server")]
    program = rig.build(str(ROOT / "tests/programs/graphics/compositor.c"), *libraries)
    run = rig.run(*rig.recording("--sample-hz", 0, *flags), program, "honest", FRAMES, *words)
    expect_count("requests for feedback", run["requests"], 0 if flags and not words else FRAMES)
    return run["frame_ns"] / 1000


def added_by_following(rig: Rig) -> Iterator[Row]:
    """The floor is the protocol's own cost: the program asks for the same feedback, and throws it away."""
    ways = {"with": ([], []), "without": (["--no-screen"], []), "floor": (["--no-screen"], ["asking"])}
    runs = interleave(11, {name: partial(frame_us, rig, *way) for name, way in ways.items()})

    def added(name: str) -> float:
        return median(ours - plain for ours, plain in zip(runs[name], runs["without"], strict=True))

    yield Row("A Wayland frame at 100 Hz, CPU added", added("with"), "µs", f"to {median(runs['without']):.0f} µs", 10)
    yield Row("The same if the program asks for feedback itself", added("floor"), "µs")
