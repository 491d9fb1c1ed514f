"""What it costs to judge a loop of 1 kHz, or a sound callback, by its deadlines."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from rig import Invalid, Rig, Row, Run, Word, interleave, median, package_flags, tool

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


@contextmanager
def jack_server(rig: Rig) -> Iterator[dict[str, str]]:
    """Gives the environment of a server that has no hardware, and that no other program finds."""
    private = {
        **dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "PIPEWIRE_RUNTIME_DIR"), str(rig.folder)),
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        "JACK_DEFAULT_SERVER": rig.folder.name,
        "JACK_NO_START_SERVER": "1",
        "JACK_NO_AUDIO_RESERVATION": "1",
    }
    command = [tool("jackd"), "-n", rig.folder.name, "-d", "dummy", "-r", "48000", "-p", "64"]
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(command, env={**rig.environment, **private}, stdout=nowhere, stderr=nowhere) as server:
        try:
            rig.run(tool("jack_wait"), "--wait", "--timeout", 10, env=private)
            yield private
        finally:
            server.terminate()


def sound_callback(rig: Rig) -> Iterator[Row | str]:
    program = rig.build("sound_client.c", *package_flags("jack"))
    with jack_server(rig) as private:
        alone = partial(rig.run, program, SHORT_CYCLES, env=private)
        recorded = partial(rig.run, *rig.recording("--sample-hz", 0), program, SHORT_CYCLES, env=private)
        runs = interleave(7, {"alone": alone, "recorded": recorded})
    streams = rig.report()["streams"]
    if not streams or streams[0]["frames"] < SHORT_CYCLES:
        raise Invalid(f"the client's {SHORT_CYCLES} cycles were not all recorded")
    if not streams[0]["sound"]["real_time"]:
        yield "The callback had no real-time priority."
    pairs = list(zip(runs["recorded"], runs["alone"], strict=True))
    added = {name: median(ours[name] - plain[name] for ours, plain in pairs) for name in ("cycle_ns", "faults")}
    yield Row("A JACK callback of 64 samples, CPU added", added["cycle_ns"] / 1000, "us", "with no samples", 2)
    yield Row("Page faults added, from its third cycle on", added["faults"], "", f"in {SHORT_CYCLES:,} cycles", 0)
