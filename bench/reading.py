"""How long it takes to read a log or a recording, and to compile the header."""

import random
from collections.abc import Iterator
from functools import partial

from rig import ROOT, Rig, Row, interleave, median, tool
from whole_runs import play


def write_log(rig: Rig, name: str, frames: int, paced: bool) -> str:
    chance = random.Random(1)
    time_s = 0.0
    with open(rig.folder / name, "w") as log:
        log.write("time_s\n")
        for _ in range(frames):
            time_s += (1 + (chance.random() < 0.001)) / 144 if paced else chance.uniform(0.005, 0.009)
            log.write(f"{time_s:.6f}\n")
    return name


def reports(rig: Rig) -> Iterator[Row]:
    def report(path: str) -> float:
        return rig.run(rig.judder, "report", path).wall_s

    def awk(path: str) -> float:
        return rig.run(tool("awk"), "{ sum += $1 } END { print sum }", path).wall_s

    for paced in (True, False):
        long, short = write_log(rig, "long.csv", 3_000_000, paced), write_log(rig, "short.csv", 300_000, paced)
        runs = interleave(
            5, {"long": partial(report, long), "awk": partial(awk, long), "short": partial(report, short)}
        )
        ours, theirs = median(runs["long"]), median(runs["awk"])
        text = f"3 million {'paced' if paced else 'unpaced'} frames / awk summing them"
        yield Row(text, ours / theirs, "x", f"{ours:.2f} s against {theirs:.2f}", 1)
        yield Row("  / a tenth of them", ours / median(runs["short"]), "x", most=12)

    play(rig, "hitching", 30)
    for name, seconds in (("hour.judder", 3600), ("ten_hours.judder", 36000)):
        rig.run(rig.build_folder / "bin" / "bench_stretch", "run.judder", name, seconds)
    runs = interleave(3, {"hour": partial(report, "hour.judder"), "ten": partial(report, "ten_hours.judder")})
    [stream] = rig.report("hour.judder")["streams"]
    detail = f"{stream['frames']} frames, {len(stream['hitches'])} hitches"
    yield Row("an hour's recording", median(runs["hour"]), "s", detail, 1)
    yield Row("  ten hours / one", median(runs["ten"]) / median(runs["hour"]), "x", most=12)


def header(rig: Rig) -> Iterator[Row]:
    (rig.folder / "empty.c").write_text("int main(void) { return 0; }\n")
    for language, compiler in (("c", "gcc"), ("c++", "g++")):
        command = [compiler, "-O2", "-c", f"-I{ROOT}/include", "-x", language, "empty.c"]
        runs = interleave(
            9, {"with": partial(rig.run, *command, "-include", "judder.h"), "without": partial(rig.run, *command)}
        )
        added = median(run.wall_s for run in runs["with"]) - median(run.wall_s for run in runs["without"])
        yield Row(f"judder.h, added to {compiler}'s time", added * 1e3, "ms", most=100)
