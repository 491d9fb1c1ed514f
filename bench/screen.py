"""What it costs the program to have each picture followed to the screen. Wayland is the only costly way."""

from collections.abc import Iterator
from functools import partial

from rig import ROOT, Rig, Row, expect_count, interleave, median, package_flags

FRAMES = 300


def frame_us(rig: Rig, *flags: str) -> float:
    """The CPU time of one frame on the program's thread, under a stand-in compositor in another process."""
    libraries = [*package_flags("wayland-client"), *package_flags("wayland-server")]
    program = rig.build(str(ROOT / "tests/programs/graphics/compositor.c"), *libraries)
    run = rig.run(*rig.recording("--sample-hz", 0, *flags), program, "honest", FRAMES)
    expect_count("requests for feedback", run["requests"], 0 if flags else FRAMES)
    return run["frame_ns"] / 1000


def added_by_following(rig: Rig) -> Iterator[Row]:
    runs = interleave(7, {"with": partial(frame_us, rig), "without": partial(frame_us, rig, "--no-screen")})
    added = median(ours - plain for ours, plain in zip(runs["with"], runs["without"], strict=True))
    yield Row("A Wayland frame at 100 Hz, CPU added", added, "µs", f"to {median(runs['without']):.0f} µs", 10)
