"""What one trace, zone, line or lock costs, beside the floor and the peers."""

import contextlib
import json
from collections.abc import Callable, Iterator
from functools import partial

import peers
from peers import Runner
from rig import Missing, Rig, Row, Run, Word, expect_count, interleave, median

TURNS = 5
ROUNDS = 60
# Enough that what is paid once, such as filling the recorder's 8 MiB of history with zones, is a small part.
ROUNDS_FOR_TOTALS = {"recorded": 600, "zone": 2000}
LINES = 1_000_000


def judder_runner(rig: Rig) -> Runner:
    """Every trace goes to the file. So does every zone, unless zones are timed alone: then each is counted and timed,
    and held in case its frame is late, as by default."""
    program = rig.build("with_judder.c", *rig.with_judder)

    def run(arguments: list[Word]) -> Run:
        only = arguments[2] if len(arguments) > 2 else None
        done = rig.run(*rig.recording(*(["--keep", "all"] if only in (None, "recorded") else [])), program, *arguments)
        if only in (None, "recorded"):
            lines = rig.run("sh", "-c", '"$0" log run.judder 2>/dev/null | wc -l', rig.judder).output
            expect_count("traces", int(lines), done["count"])
        if only in (None, "zone"):
            table = json.loads(rig.run(rig.judder, "stats", "--zones", "--json", "run.judder").output)
            expect_count("zones", table["zones"][0]["count"], done["count"])
        return done

    return run


def on_the_thread(runners: dict[str, Runner], threads: int) -> Iterator[Row]:
    runs = interleave(TURNS, {name: partial(runner, [threads, ROUNDS]) for name, runner in runners.items()})

    def ns(who: str, work: str) -> float:
        return median(run[work] for run in runs[who])

    def over_floor(work: str, floor: str, times: int, text: str, most: float) -> Row:
        ratio = median(run[work] / run[floor] / times for run in runs["judder"])
        return Row(text, ratio, "x", f"{ns('judder', work):.2f} ns against {times * ns('judder', floor):.2f}", most)

    def beside(work: str, least: dict[str, float | None]) -> Iterator[Row]:
        for who in (who for who in least if who in runs):
            detail = f"{ns(who, work):.2f} ns"
            yield Row(f"  {who} / judder", ns(who, work) / ns("judder", work), "x", detail, least=least[who])

    yield over_floor("disabled", "flag_test", 1, "a disabled trace / a flag test", 1.3)
    yield from beside("disabled", {"g_debug": 500, "spdlog": None, "quill": None, "LTTng": None})
    yield over_floor("recorded", "counter_read", 1, "a recorded trace / a counter read", 1.25)
    yield from beside("recorded", {"quill": 1, "LTTng": 10})
    yield over_floor("zone", "counter_read", 2, "a zone / two counter reads", 1.15)
    yield from beside("zone", {"Tracy": None})


def in_all(runners: dict[str, Runner], threads: int) -> Iterator[Row]:
    """The CPU time of everything, less that of the same run with flag tests in place of the events."""

    def added_ns(who: str, work: str) -> float:
        rounds = ROUNDS_FOR_TOTALS[work] // threads
        busy, idle = (runners[who]([threads, rounds, each]) for each in (work, "flag_test"))
        seconds = busy["own_cpu_s"] - idle["own_cpu_s"] if who == "Tracy" else busy.cpu_s - idle.cpu_s
        return seconds * 1e9 / busy["count"]

    for work, what, peer, most in (("recorded", "trace", "quill", 0.1), ("zone", "zone", "Tracy", None)):
        runs = interleave(3, {who: partial(added_ns, who, work) for who in ("judder", peer) if who in runners})
        ns = {who: median(runs[who]) for who in runs}
        yield Row(f"a {what} with the recorder's share", ns["judder"], "ns", most=45 if work == "zone" else None)
        if peer in ns:
            detail = f"{ns[peer]:.0f} ns"
            yield Row(f"  judder / {peer} with its own thread", ns["judder"] / ns[peer], "x", detail, most)


def traces_and_zones(rig: Rig) -> Iterator[Row | str]:
    makers: dict[str, Callable[[Rig], contextlib.AbstractContextManager[Runner]]] = {
        "g_debug": peers.glib,
        "spdlog": peers.spdlog,
        "quill": peers.quill,
        "LTTng": peers.lttng,
        "Tracy": peers.tracy,
    }
    with contextlib.ExitStack() as stack:
        runners = {"judder": judder_runner(rig)}
        for name, make in makers.items():
            try:
                runners[name] = stack.enter_context(make(rig))
            except Missing as reason:
                yield f"{name} is skipped: {reason}"
        for threads in (1, 2):
            yield f"With {threads} thread{'s' * (threads > 1)}:"
            yield from on_the_thread(runners, threads)
            yield from in_all(runners, threads)


def printed_lines(rig: Rig) -> Iterator[Row]:
    program = rig.build("lines.c", *rig.with_judder)
    sinks = {"to a file": "> lines.txt", "through grep": "| grep -c host= > lines.txt"}

    def seconds(who: str, threads: int, sink: str, form: str = "plain") -> float:
        (rig.folder / "lines.txt").unlink(missing_ok=True)
        done = rig.run("sh", "-c", f'"$0" {who} {threads} {form} {sink}', program)
        text = (rig.folder / "lines.txt").read_bytes()
        expect_count("lines", int(text) if "grep" in sink else text.count(b"\n"), LINES)
        return done["printing_s"]

    for threads in (1, 2):
        for name, sink in sinks.items():
            runs = interleave(3 * TURNS, {who: partial(seconds, who, threads, sink) for who in ("judder", "fprintf")})
            ours, theirs = median(runs["judder"]), median(runs["fprintf"])
            text = f"fprintf / judder, {name}, {threads} thread{'s' * (threads > 1)}"
            yield Row(text, theirs / ours, "x", f"{theirs * 1e3:.0f} ms against {ours * 1e3:.0f}", least=1.5)

    def recorded_s() -> float:
        (rig.folder / "lines.txt").unlink(missing_ok=True)
        done = rig.run(*rig.recording(), "sh", "-c", '"$0" judder 1 plain > lines.txt', program)
        expect_count("lines", (rig.folder / "lines.txt").read_bytes().count(b"\n"), LINES)
        return done["printing_s"]

    plain_s = partial(seconds, "fprintf", 1, sinks["to a file"])
    runs = interleave(3 * TURNS, {"judder": recorded_s, "fprintf": plain_s})
    ours, theirs = median(runs["judder"]), median(runs["fprintf"])
    detail = f"{theirs * 1e3:.0f} ms against {ours * 1e3:.0f}"
    yield Row("fprintf / judder, to a file, with a recorder running", theirs / ours, "x", detail, least=1.5)

    runs = interleave(
        TURNS, {who: partial(seconds, who, 1, sinks["to a file"], "real") for who in ("judder", "fprintf")}
    )
    ours, theirs = median(runs["judder"]), median(runs["fprintf"])
    detail = f"{theirs * 1e3:.0f} ms against {ours * 1e3:.0f}"
    yield Row("fprintf / judder, to a file, with a %.2f in each", theirs / ours, "x", detail)


def free_mutex(rig: Rig) -> Iterator[Row]:
    program = rig.build("with_mutex.c")
    for threads in (1, 2):
        command: list[Word] = [program, threads, ROUNDS]
        runs = interleave(
            TURNS, {"with": partial(rig.run, *rig.recording(), *command), "without": partial(rig.run, *command)}
        )
        ns = {who: median(run["mutex"] for run in runs[who]) for who in runs}
        text = f"under the agent / alone, {threads} thread{'s' * (threads > 1)}"
        yield Row(text, ns["with"] / ns["without"], "x", f"{ns['with']:.2f} ns against {ns['without']:.2f}", 1.2)
