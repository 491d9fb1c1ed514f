"""import judder. tests/heavy/test_python_versions.py runs these on the other versions."""

import json
import os
import textwrap

import pytest
from e2e.test_python import python  # noqa: F401
from harness import PROGRAMS


@pytest.fixture
def run(work, python):  # noqa: F811
    """Runs a script, which must say nothing on standard error unless it is recorded. Returns its lines."""

    def run_script(script, recorded=False, **environment):
        command = [*python, "-X", "dev", "-c", "import judder\n" + textwrap.dedent(script)]
        environment = {"PATH": f"{work.prefix}/bin:{os.environ['PATH']}", "PYTHONUNBUFFERED": None, **environment}
        result = (work.record if recorded else work.run)(*command, env=environment)
        assert recorded or not result.stderr
        return result.stdout.splitlines()

    return run_script


def test_frames_ops_pauses_and_zones(work, python):  # noqa: F811
    assert work.record(*python, PROGRAMS / "python" / "service.py").stdout == "(38, 1, 20000000, 100.0)\n"
    report = work.report()
    (stream,) = report["streams"]
    assert stream["name"] == "panel" and report["facts"] == {"panel": "128x64"}
    assert stream["totals"]["late_op_frames"] == {"extend": 1} and stream["totals"]["op_bytes"] == {"extend": 640}
    assert (stream["timing_ms"]["blit"]["max"], stream["timing_ms"]["wait"]["max"]) == (1, 2)
    assert report["pauses"]["collections"][5] == 1
    assert [mark["note"] for mark in report["marks"]] == ["played"]
    # A coroutine and a generator count once for each step, since their zone is closed while they are suspended.
    assert {zone["name"]: zone["count"] for zone in report["zones"]} == {
        "draw": 39,
        "compose": 117,
        "fetch": 2,
        "lines": 3,
    }


def test_a_block_with_a_deadline_is_a_cycle(work, run):
    script = """
        import time
        for allowed_ns in 10**12, 1, 10**12:
            with judder.deadline("axis", time.monotonic_ns() + allowed_ns):
                time.sleep(0.002)
        """
    run(script, recorded=True)
    (stream,) = work.report()["streams"]
    assert (stream["kind"], stream["name"], stream["frames"], stream["totals"]["late_frames"]) == ("own", "axis", 3, 1)


def test_a_program_starts_its_own_recorder(work, run):
    lines = run("""
        import gc, pathlib
        print(judder.totals(), judder.start_recorder("-q", "-o", pathlib.Path("own.judder")), judder.start_recorder())
        for _ in range(5):
            judder.frame(static=True)
            gc.collect(1)
        print(judder.totals()[:2])
    """)
    assert lines == ["None True False", "(4, 0)"]
    assert work.report(path="own.judder")["pauses"]["collections"][1] >= 5


def test_fibers(work, run):
    run(
        """
        import time
        game, loader = judder.Fiber(1, "game", presenter=True), judder.Fiber(2, "loader")
        decoding, asset = judder.declare_state("decode"), judder.declare_state("asset", wait=True)
        for _ in range(5):
            game.set_state(asset)
            loader.set_state(decoding)
            time.sleep(0.01)
            game.wake(by=loader)
            loader.set_state(judder.State.OFF)
            game.set_state(judder.State.RUN)
            game.frame()
        loader.end()
        """,
        recorded=True,
    )
    totals = json.loads(work.judder("path", "run.judder", "--json").stdout)["totals"]
    assert sum(total["ns"] for total in totals if total["kind"] == "decode") >= 40_000_000


def test_traces_keep_their_place_among_prints(run):
    script = """
        wire, off, every = judder.Trace("wire", "Bytes"), judder.Trace("off"), judder.Tweak("every", 3)
        print(bool(wire), bool(off), every.value)
        wire("%d of %s, 100%%", 3, "größe")
        wire("100%")
        off("%s", type("Loud", (), {"__str__": lambda self: print("formatted")})())
        print("between")
        wire("%d", "text")
        wire.hex(bytes(range(17)))
        wire.fields(1 + 2j, "real", "none")
        judder.set_traces("every=0:trace_location:trace_function")
        every("never")
        wire("placed")
        judder.set_trace_handler(print)
        judder.set_traces("trace_stdlog")
        wire("handed")
    """
    assert run(script, JUDDER_TRACES="wire:every=7") == [
        "True False 7",
        "[wire]3 of größe, 100%",
        "[wire]100%",
        "between",
        "[wire]%d (its values do not fit this format)",
        "[wire]00000000: 00 01 02 03 04 05 06 07 08 09 0A 0B 0C 0D 0E 0F",
        "[wire]00000010: 10",
        "[wire]complex.real=1.0",
        "[wire]complex.none cannot be read",
        "<string>:14: <module>: [wire]placed",
        "TraceLine(name='wire', message='handed', file='<string>', line=17, function='<module>')",
    ]


def test_a_recorded_trace_is_in_the_log(work, run):
    assert run("judder.Trace('net', recorded=True)('id=%d', 7)", recorded=True) == []
    assert "[net]id=7" in work.judder("log", "run.judder").stdout


def test_statistics(run):
    lines = run("""
        judder.Counter("steps", set="vm").add()
        judder.Counter("steps", set="vm").add(2**60)
        judder.Seconds("parse", set="vm").add_ns(1_500_000_000)
        judder.Gauge("level", set="vm").add(-4)
        judder.Gauge("live", set="vm").set_callback(lambda: 9)
        judder.Maximum("depth", set="vm").observe(5)
        judder.Histogram("size").observe(8)
        with judder.Seconds("idle").timed():
            __import__("time").sleep(0.01)
        print(judder.stats("vm"))
        judder.print_stats(set="vm")
        judder.print_stats(json=True)
    """)
    assert lines[0] == str({"steps": 2**60 + 1, "parse": 1.5, "level": -4, "live": 9, "depth": 5})
    assert lines[1] == f"steps={2**60 + 1} parse=1.500000 level=-4 live=9 depth=5"
    everything = json.loads(lines[2])
    assert everything["size_max"] == 8 and everything["idle"] >= 0.01 and everything["peak_rss"] > 0


def test_sets_are_reset_and_removed_and_a_callback_gives_seconds(run):
    lines = run("""
        totals = [1.5, 2, 2.25]
        judder.Seconds("gc", set="vm").set_callback(lambda: totals.pop(0))
        stale = judder.Counter("calls", set="vm")
        stale.add(7)
        judder.print_stats(set="vm")
        judder.reset_stats("vm")
        judder.print_stats(set="vm")
        judder.remove_stats("vm")
        for number in range(600):
            judder.Counter("calls", set=f"vm{number}").set_callback(lambda: 2)
            stale.add(100)
            assert judder.stats(f"vm{number}") == {"calls": 2}
            judder.remove_stats(f"vm{number}")
        print(*judder.stats())
    """)
    assert lines == ["gc=1.500000 calls=7", "gc=0.250000 calls=0", "wall cpu peak_rss"]


PROFILED = """
    import threading, time
    from judder import profile

    def leaf():
        pass

    def three():
        yield from (leaf(), leaf(), leaf())

    def spin():
        end = time.thread_time() + 0.1
        while time.thread_time() < end:
            sum(range(1000))

    go = threading.Event()
    older = threading.Thread(target=lambda: (go.wait(), leaf()))
    older.start()
    leaf()
    with profile.running(count_calls=True):
        with profile.running():
            list(three())
        go.set()
        newer = threading.Thread(target=leaf)
        newer.start()
        older.join(), newer.join()
        spin()
    leaf()
    results = profile.read()
    print([results.find(name).calls for name in ("leaf", "three", "spin")], results.find("leaf")[1:3])
    print(results.find("spin").total_ns > 0, results.find("<module>").calls, profile.is_active())
    profile.print_table()
    profile.reset()
    print(profile.read().find("leaf"))
"""


@pytest.mark.parametrize("recorded", [True, False])
def test_calls_are_counted_exactly(run, recorded):
    lines = run(PROFILED, recorded)
    assert lines[:2] == ["[5, 1, 1] ('<string>', 6)", "True None False"]
    assert any("spin" in line for line in lines[2:]) and lines[-1] == "None"


def test_bad_arguments_raise(run):
    cases = {
        "judder.frame(hold=70000)": "ValueError",
        "judder.frame(blit_ns=-1)": "ValueError",
        "judder.frame(time_ns=0.5)": "TypeError",
        "judder.op('a', -1)": "ValueError",
        "judder.op('a\\0')": "ValueError",
        "judder.set_refresh(float('nan'))": "ValueError",
        "judder.set_fact('a', 'b' * 256)": "ValueError",
        "judder.zone(3)": "TypeError",
        "judder.Zone()": "TypeError",
        "judder.Trace('a b')": "ValueError",
        "judder.Trace('a' * 64)": "ValueError",
        "judder.Trace('a')(3)": "TypeError",
        "judder.Counter('a b')": "ValueError",
        "judder.Counter('a').add(-1)": "ValueError",
        "judder.Gauge('a')": "ValueError",
        "judder.Fiber(2**32, 'a')": "ValueError",
        "judder.measure_refresh(lambda: 1 / 0)": "ZeroDivisionError",
        "judder.profile.stop()": "RuntimeError",
        "judder.profile.set_rate(0)": "ValueError",
        "__import__('sys').setprofile(lambda *_: 0), judder.profile.start(count_calls=True)": "RuntimeError",
    }
    assert run(f"""
        for case in {list(cases)}:
            try:
                eval(case)
            except Exception as error:
                print(type(error).__name__)
    """) == list(cases.values())


@pytest.mark.parametrize("recorded", [True, False])
def test_it_is_silent_at_shutdown_and_over_fork(run, recorded):
    lines = run(
        """
        import os, sys, threading, warnings
        warnings.simplefilter("ignore")
        trace, steps = judder.Trace("busy"), judder.Counter("steps")
        judder.set_trace_handler(lambda line: None)

        def use(frame=judder.frame, zone=judder.zone("use"), trace=judder.Trace("net", recorded=True), steps=steps):
            with zone:
                frame(), trace("%d", 1), steps.add()

        def use_for_ever():
            while True:
                use(), judder.stats()

        class Last:
            def __del__(self, use=use, write=os.write):
                use()
                write(1, b"last\\n")

        judder.last = Last()
        for _ in range(2):
            threading.Thread(target=use_for_ever, daemon=True).start()
        for _ in range(5):
            if not os.fork():
                use()
                sys.exit(judder.stats()["steps"] < 1)
            assert os.wait()[1] == 0
        """,
        recorded,
    )
    assert lines == ["last"] * 6
