"""What counting a call costs, beside gprof."""

import json
from collections.abc import Iterator
from functools import partial

from events import ROUNDS, TURNS
from rig import PROGRAMS, Rig, Row, Run, Word, expect_count, interleave, median

FENTRY = ("-pg", "-mfentry")
TARGETS = {
    "an empty hook, static": None,
    "an empty hook": None,
    "-mfentry, static": 0.33,
    "-mfentry": 0.33,
    "-finstrument": None,
}


def counted_calls(rig: Rig) -> Iterator[Row]:
    compiled = rig.build("calls.c", *FENTRY, "-c", name="calls.o")
    rig.run("gcc", compiled, "-o", "calls_fentry", *rig.with_judder)
    rig.run("gcc", compiled, "-o", "calls_static", rig.build_folder / "libjudder.a")
    rig.run("gcc", compiled, "-o", "calls_floor", rig.build("empty_hook.c", "-shared", "-fPIC"))
    rig.run("gcc", compiled, "-o", "calls_static_floor", rig.build("empty_hook.c", "-c", name="empty_hook.o"))
    instrumented = rig.build("calls.c", "-finstrument-functions", *rig.with_judder, name="calls_instrumented")

    def recorded(program: Word, threads: int) -> Run:
        done = rig.run(*rig.recording(), program, threads, ROUNDS)
        rows = json.loads(rig.run(rig.judder, "profile", "--json", "--all", "run.judder").output)["functions"]
        expect_count("calls", sum(row["calls"] for row in rows if row["name"] == "one"), done["count"])
        expect_count("calls", sum(row["calls"] for row in rows if row["name"].startswith("many_")), done["count"])
        return done

    profiled = rig.build("calls.c", "-pg", PROGRAMS / "spare_text.c", name="calls_gprof")

    def by_gprof(threads: int) -> Run:
        (rig.folder / "gmon.out").unlink(missing_ok=True)
        done = rig.run(profiled, threads, ROUNDS)
        if threads == 1:
            rows = [line.split() for line in rig.run("gprof", "-b", "-p", profiled).output.splitlines()]
            counted = sum(int(row[3]) for row in rows if len(row) == 7 and row[6].startswith("many_"))
            expect_count("calls in gprof", counted, done["count"])
        return done

    for threads in (1, 2):
        runs = interleave(
            TURNS,
            {
                "plain": partial(rig.run, rig.build("calls.c"), threads, ROUNDS),
                "gprof": partial(by_gprof, threads),
                "an empty hook, static": partial(rig.run, "./calls_static_floor", threads, ROUNDS),
                "an empty hook": partial(rig.run, "./calls_floor", threads, ROUNDS),
                "-mfentry, static": partial(recorded, "./calls_static", threads),
                "-mfentry": partial(recorded, "./calls_fentry", threads),
                "-finstrument": partial(recorded, instrumented, threads),
            },
        )
        # With two threads, gprof skips the calls that it meets while it is busy, and is no measure.
        if threads == 1:
            peer = {work: median(run[work] for run in runs["gprof"]) for work in ("one", "many")}
        for work, functions in (("one", "one function"), ("many", "1,000 functions")):
            ns = {who: median(run[work] for run in runs[who]) for who in runs}
            for who, most in TARGETS.items():
                text = f"{who} / gprof, {functions}{', 2 threads' * (threads > 1)}"
                detail = f"{ns[who]:.2f} ns against {peer[work]:.2f}, and {ns['plain']:.2f} uncounted"
                yield Row(text, (ns[who] - ns["plain"]) / (peer[work] - ns["plain"]), "x", detail, most)
