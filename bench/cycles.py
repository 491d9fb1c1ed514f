"""What it costs to judge a loop of 1 kHz by its deadlines."""

from collections.abc import Iterator
from functools import partial

from rig import Invalid, Rig, Row, Run, Word, interleave, median

SHORT_CYCLES = 1000
LONG_CYCLES = 20_000
FIRST_CYCLES = 4000


def recorded(rig: Rig, how: str, cycles: int, *flags: Word) -> Run:
    run = rig.run(*rig.recording(*flags), rig.folder / "control_loop", how, cycles)
    streams = rig.report()["streams"]
    if not streams or streams[0]["frames"] < cycles:
        raise Invalid(f"the loop's {cycles} cycles were not all recorded")
    return run


def size_and_cpu(rig: Rig, cycles: int) -> tuple[Run, int, float]:
    run = recorded(rig, "timer", cycles)
    return run, (rig.folder / "run.judder").stat().st_size, float(rig.report()["cost"]["recorder_cpu_ns"])


def control_loop(rig: Rig) -> Iterator[Row | str]:
    program = rig.build("control_loop.c", *rig.with_judder)
    actions = {how: partial(recorded, rig, how, SHORT_CYCLES, "--sample-hz", 0) for how in ("timer", "marked")}
    runs = interleave(7, {"alone": partial(rig.run, program, "timer", SHORT_CYCLES), **actions})
    added_ns = {
        how: median(
            ours["overhead_ns"] - plain["overhead_ns"] for ours, plain in zip(runs[how], runs["alone"], strict=True)
        )
        for how in actions
    }
    if not runs["alone"][0]["real_time"]:
        yield "The loop had no real-time priority."
    yield Row("A timer loop's cycle, CPU added", added_ns["timer"] / 1000, "us", "with no samples", 2)
    yield Row("A marked cycle, CPU added", added_ns["marked"] / 1000, "us", "with no samples", 2)

    # Every recording has a start and its last 3 s in detail, so what an hour adds is the difference between two.
    _, first_bytes, first_cpu_ns = size_and_cpu(rig, FIRST_CYCLES)
    run, size, cpu_ns = size_and_cpu(rig, LONG_CYCLES)
    cycles = LONG_CYCLES - FIRST_CYCLES
    late = f"{rig.report()['streams'][0]['totals']['late_frames']} cycles were late"
    inside_ns = max(added_ns["timer"], float(rig.report()["cost"]["program_ns"]) / LONG_CYCLES)
    for name, text in (
        ("faults", "Page faults"),
        ("allocations", "Allocations"),
        ("blocks", "Other blocks, as on a lock"),
    ):
        yield Row(f"{text}, once the loop is found", run[name], "", f"in {LONG_CYCLES:,} cycles", 0)
    yield Row(
        "1 kHz, the program and the recorder", (inside_ns + (cpu_ns - first_cpu_ns) / cycles) / 1e4, "%", "of a core", 2
    )
    yield Row("1 kHz, the recording", (size - first_bytes) / cycles * 3.6, "MB", f"an hour; {late}", 20)
