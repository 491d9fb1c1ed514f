"""What a whole run costs under judder and under the tools that people would use instead, and how far each moves the
frames' times."""

import os
import shutil
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from rig import Invalid, Rig, Row, Word, expect_count, interleave, median, package_flags, tool
from whole_runs import x_server

SECONDS = int(os.environ.get("PEER_SECONDS", "20"))
TURNS = int(os.environ.get("PEER_TURNS", "5"))
HZ = 60
SAMPLE_HZ = 250
START_UP_FRAMES = HZ


@dataclass(frozen=True)
class Played:
    cpu_s: float
    written_bytes: int
    frames_ns: list[int]


def play(rig: Rig, display: dict[str, str], who: str) -> Played:
    output = rig.folder / "written"
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir()
    before: dict[str, list[Word]] = {
        "alone": [],
        "judder": rig.recording(path="written/run.judder"),
        "perf": [tool("perf"), "record", "-q", "-N", "-F", SAMPLE_HZ, "--call-graph", "dwarf", "-o", output / "data"],
        "MangoHud": [tool("mangohud"), "--dlsym"],
    }
    # Its overlay would be drawn on the CPU here, so it is as good as empty.
    logging = f"legacy_layout=0,background_alpha=0,autostart_log=1,log_interval=0,log_duration={SECONDS - 2}"
    environment = {**display, "HOME": str(rig.folder), "MANGOHUD_CONFIG": f"{logging},output_folder={output}"}
    program = rig.build("gl_game.c", *package_flags("sdl2"), "-lGL")
    done = rig.run(*before[who], program, SECONDS, env=environment)
    frames_ns = [int(line.split()[1]) for line in done.output.splitlines() if line.startswith("frame ")]
    if who == "judder":
        expect_count("frames", rig.report("written/run.judder")["streams"][0]["frames"], len(frames_ns) - 1)
    written_bytes = sum(path.stat().st_size for path in output.iterdir())
    if who != "alone" and not written_bytes:
        raise Invalid(f"{who} wrote nothing")
    return Played(done.cpu_s, written_bytes, frames_ns[START_UP_FRAMES:])


def percentiles_us(runs: list[Played]) -> tuple[float, float, float]:
    """The median, the 99th and the 99.9th, over the frames of all the runs."""
    cuts = statistics.quantiles((ns / 1e3 for run in runs for ns in run.frames_ns), n=1000)
    return cuts[499], cuts[989], cuts[998]


def whole_runs(rig: Rig) -> Iterator[Row | str]:
    with x_server() as display:
        runs = interleave(
            TURNS, {who: partial(play, rig, display, who) for who in ("alone", "judder", "perf", "MangoHud")}
        )
    alone = runs.pop("alone")
    plain_us = percentiles_us(alone)
    halves = zip(percentiles_us(alone[::2]), percentiles_us(alone[1::2]), strict=True)
    noise = [f"two halves of the runs alone differ by {abs(first - second):.0f}" for first, second in halves]
    for who, played in runs.items():
        yield f"{who}:"
        added_s = median(run.cpu_s - plain.cpu_s for run, plain in zip(played, alone, strict=True))
        yield Row("CPU added, start-up included", 100 * added_s / SECONDS, "%", "of a core")
        yield Row("written", median(run.written_bytes for run in played) / SECONDS / 1e3, "KB/s")
        limits = (20, None, 100) if who == "judder" else (None,) * 3
        for index, name in enumerate(("median", "99th percentile", "99.9th percentile")):
            moved_us = percentiles_us(played)[index] - plain_us[index]
            detail = f"from {plain_us[index]:.0f}; {noise[index]}"
            yield Row(f"a frame's {name} moved by", moved_us, "us", detail, limits[index])
