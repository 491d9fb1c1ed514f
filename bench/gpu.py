"""What --gpu adds to a frame, beyond judder run alone, on Mesa's software drivers under an X server of its own."""

from collections.abc import Iterator
from functools import partial

from rig import Invalid, Rig, Row, interleave, median, tool
from whole_runs import x_server

PROGRAMS = {
    "glmark2": "-s 640x480 -b shadow:nframes=200",
    "vkcube": "--c 500 --width 640 --height 480 --present_mode 0",
}


def frame_ms(rig: Rig, program: str, environment: dict[str, str], *flags: str) -> float:
    rig.run(*rig.recording(*flags), tool(program), *PROGRAMS[program].split(), env=environment)
    timing = rig.report()["streams"][0]["timing_ms"]
    if flags and not timing["gpu"]:
        raise Invalid(f"{program} got no GPU times")
    return float(timing["interval"]["p50"])


def timing_cost(rig: Rig) -> Iterator[Row]:
    with x_server("-screen", "0", "800x600x24") as environment:
        for program in PROGRAMS:
            measure = partial(frame_ms, rig, program, environment)
            runs = interleave(5, {"with": partial(measure, "--gpu"), "without": measure})
            added = median(ours - plain for ours, plain in zip(runs["with"], runs["without"], strict=True))
            frame = median(runs["without"])
            yield Row(
                f"{program}, added to a frame", 100 * added / frame, "%", f"{added * 1000:.0f} µs of {frame:.2f} ms", 3
            )
