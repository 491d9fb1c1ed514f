"""What recording a whole program costs: CPU time, start-up, memory and disk, in ordinary scenes and in cruel ones."""

import contextlib
import os
import pathlib
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from functools import partial

from rig import Invalid, Rig, Row, Run, Word, expect_count, interleave, median, tool

DOOM = ["-iwad", "freedoom1.wad", "-nosound", "-nogui", "-window", "-geometry", "320x240"]
DOOM_HZ = 35
DOOM_RENDERERS: dict[str, dict[str, str]] = {
    "on every core (llvmpipe)": {},
    "on one core": {"SDL_RENDER_DRIVER": "software", "SDL_FRAMEBUFFER_ACCELERATION": "0"},
}
MIB = 1 << 20


def game(rig: Rig) -> pathlib.Path:
    return rig.build("game.c", *rig.with_judder)


def play(rig: Rig, scene: str, seconds: int) -> Run:
    done = rig.run(*rig.recording(), game(rig), scene, seconds)
    expect_count("frames", rig.report()["streams"][0]["frames"], done["presents"] - 1)
    return done


def added_cpu(rig: Rig, scene: str, seconds: int, turns: int) -> float:
    """In percent of a core, start-up included."""
    alone = partial(rig.run, game(rig), scene, seconds, env={"JUDDER_ATTACH": "0"})
    runs = interleave(turns, {"without": alone, "with": partial(play, rig, scene, seconds)})
    pairs = zip(runs["with"], runs["without"], strict=True)
    return 100 * median(ours.cpu_s - plain.cpu_s for ours, plain in pairs) / seconds


def always_on(rig: Rig) -> Iterator[Row]:
    yield Row("a 60 Hz program with 4 busy threads, CPU added", added_cpu(rig, "steady", 20, 3), "%", "of a core", 0.6)
    program = rig.build("first_moment.c")
    runs = interleave(15, {"with": partial(rig.run, *rig.recording(), program), "without": partial(rig.run, program)})
    ms = {who: median(run["main_s"] - run.start_s for run in runs[who]) * 1e3 for who in runs}
    yield Row("start-up, to the program's main", ms["with"], "ms", f"{ms['without']:.1f} ms alone", 30)


@contextlib.contextmanager
def x_server(*options: str) -> Iterator[dict[str, str]]:
    read_end, write_end = os.pipe()
    command = [tool("Xvfb"), "-displayfd", str(write_end), "-nolisten", "tcp", "-noreset", *options]
    with subprocess.Popen(command, pass_fds=[write_end], stderr=subprocess.DEVNULL) as server, open(read_end) as pipe:
        try:
            os.close(write_end)
            yield {"DISPLAY": f":{pipe.readline().strip()}", "SDL_VIDEODRIVER": "x11", "SDL_AUDIODRIVER": "dummy"}
        finally:
            server.terminate()


def resident_mib(pid: int, field: str) -> float:
    lines = pathlib.Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def timedemo_s(rig: Rig, command: list[Word], environment: dict[str, str], recorded: bool) -> float:
    """By Doom's own clock."""
    done = rig.run(*(rig.recording() if recorded else []), *command, "-timedemo", "demo1", env=environment, status=255)
    timed = re.search(r"timed (\d+) gametics in (\d+) realtics", done.output)
    if not timed:
        raise Invalid("Doom did not time its demo")
    # The opening wipe goes by the clock, so the count of presents beyond the tics varies.
    if recorded and ((report := rig.report())["streams"][0]["frames"] < int(timed[1]) or report["losses"]):
        raise Invalid("not all of Doom was recorded")
    return int(timed[2]) / DOOM_HZ


def doom(rig: Rig) -> Iterator[Row]:
    command: list[Word] = [tool("chocolate-doom"), *DOOM]
    with x_server() as display:
        environment = {**display, "HOME": str(rig.folder)}
        for text, renderer in DOOM_RENDERERS.items():
            timed = partial(timedemo_s, rig, command, {**environment, **renderer})
            runs = interleave(15, {"with": partial(timed, True), "without": partial(timed, False)})
            # A shared machine slows whole runs by far more than 2%, and never speeds one up.
            ours, plain = (statistics.mean(sorted(runs[who])[:5]) for who in ("with", "without"))
            yield Row(f"-timedemo {text}, slower by", 100 * (ours / plain - 1), "%", f"{plain:.2f} s alone", 2)

        words = [str(word) for word in (*rig.recording(), *command)]
        environment = {**rig.environment, **environment}
        quiet = subprocess.DEVNULL
        with subprocess.Popen(words, cwd=rig.folder, env=environment, stdout=quiet, stderr=quiet) as judder:
            time.sleep(30)
            early = resident_mib(judder.pid, "VmRSS")
            time.sleep(60)
            late, peak = resident_mib(judder.pid, "VmRSS"), resident_mib(judder.pid, "VmHWM")
            judder.terminate()
        yield Row("the recorder's peak memory", peak, "MiB", f"{early:.1f} after 30 s, {late:.1f} after 90 s", 64)


def program_memory(rig: Rig) -> Iterator[Row]:
    done = rig.run(*rig.recording(), rig.build("footprint.c", *rig.with_judder))
    yield Row("a quiet thread", done["quiet_kib"], "KiB", most=256)
    yield Row("a thread that floods its rings", done["busy_kib"], "KiB", most=1024)
    yield Row("200 such threads", done["crowd_kib"] / 1024, "MiB", most=32)


def recording_size(rig: Rig) -> Iterator[Row]:
    """The growth over two minutes in the middle of a run, so that its start and its end are left out."""
    scenes = ("steady", "hitching")
    warm_up_s, seconds = 15, 120

    def sizes() -> list[int]:
        return [(rig.folder / f"{scene}.judder").stat().st_size for scene in scenes]

    with contextlib.ExitStack() as stack:
        for scene in scenes:
            command = [*rig.recording(path=f"{scene}.judder"), game(rig), scene, warm_up_s + seconds + 1]
            words = [str(word) for word in command]
            stack.enter_context(subprocess.Popen(words, cwd=rig.folder, env=rig.environment, stdout=subprocess.DEVNULL))
        time.sleep(warm_up_s)
        before = sizes()
        time.sleep(seconds)
        steady, hitching = (after - size for after, size in zip(sizes(), before, strict=True))
    quiet_count, count = (len(rig.report(f"{scene}.judder")["streams"][0]["hitches"]) for scene in scenes)
    yield Row("an hour with no hitch", steady * 3600 / seconds / 1e6, "MB", f"{quiet_count} came by themselves", 5)
    yield Row("an hour with a hitch every 10 s", hitching * 3600 / seconds / 1e6, "MB", f"{count} hitches", 5)
    yield Row("a hitch", (hitching - steady) / (seconds / 10) / 1e3, "KB", most=10)


def what_hurts(rig: Rig) -> Iterator[Row]:
    """Each fails unless every frame was counted, and the scene kept three quarters of its pace."""
    scenes = {
        "contending": ("64 threads that contend for a lock", 10, 60),
        "waking": ("100,000 wakes a second", 10, 60),
        "zoning": ("2.4 million zones a second", 10, 60),
        "fast": ("2,000 frames a second", 10, 2000),
        "always_late": ("every frame late for a minute", 60, 30),
    }
    for scene, (text, seconds, fps) in scenes.items():
        percent = added_cpu(rig, scene, seconds, 1)
        report = rig.report()
        if (reached := report["streams"][0]["average_fps"]) < 0.75 * fps:
            raise Invalid(f"{text}: it reached {reached:.0f} frames a second of {fps}")
        rate = (rig.folder / "run.judder").stat().st_size / seconds / 1e3
        memory = report["cost"]["recorder_peak_bytes"] / MIB
        lost = ", ".join(f"{count} {kind}" for kind, count in report["losses"].items()) or "nothing"
        yield Row(f"{text}, CPU added", percent, "%", f"{reached:.0f} fps; {rate:.0f} KB/s; lost {lost}")
        yield Row("  the recorder's peak memory", memory, "MiB", most=64)

    # These threads take all that they can get, so the cost shows in what they get done.
    alone = partial(rig.run, game(rig), "saturating", 5, env={"JUDDER_ATTACH": "0"})
    runs = interleave(5, {"without": alone, "with": partial(play, rig, "saturating", 5)})
    ours, plain = (median(run["turns"] for run in runs[who]) for who in ("with", "without"))
    yield Row("64 threads that saturate a lock, turns lost", 100 * (1 - ours / plain), "%", f"{plain / 5:.0f} a second")
