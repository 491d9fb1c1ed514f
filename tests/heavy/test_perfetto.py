"""Perfetto's trace processor reads what judder exports, and finds judder's own totals in it."""

import collections
import json

from frame_logs import write_gpu_log
from harness import ROOT
from trace_processor import query

SLY_THREAD = '\033]0;x\a"lo\\der'
TROUBLE = "select name, value from stats where value and severity != 'info'"


def slices(category, columns, rest=""):
    return f"select {columns} from slice where category = '{category}' {rest}"


def argument(key):
    return f"extract_arg(arg_set_id, 'debug.{key}')"


def export(work, path, *flags, **statements):
    work.judder("export", path, "--format", "perfetto", "-o", "out.pftrace", *flags)
    found = query(
        work.folder / "out.pftrace",
        trouble=TROUBLE,
        open="select name from slice where dur < 0",
        deep="select name from slice where depth and category not in ('zone', 'wake', 'trace')",
        classes=slices("frame", "name, count(*), sum(dur)", "group by name"),
        hitches=slices("hitch", f"{argument('frame')}, ts, ts + dur, {argument('kind')}", "order by ts"),
        path=slices("path", f"{argument('frame')}, {argument('thread')}, {argument('kind')}, dur"),
        **statements,
    )
    assert (found["trouble"], found["open"], found["deep"]) == ([], [], [])
    return found


def check_frames(found, stream):
    counts = collections.Counter({name: count for name, count, _ in found["classes"]})
    totals = stream["totals"]
    assert counts.total() == stream["frames"]
    assert [counts["late"], counts["early"], counts["freeze"]] == [
        totals[key] for key in ("late_frames", "early_frames", "freezes")
    ]
    assert round(stream["frames"] * 1e9 / sum(ns for *_, ns in found["classes"]), 6) == round(stream["average_fps"], 6)
    assert found["hitches"] == [
        (hitch["frame"], hitch["start_ns"], hitch["end_ns"], hitch["cause"] and hitch["cause"]["kind"])
        for hitch in stream["hitches"]
    ]
    for hitch in stream["hitches"]:
        ours, theirs = collections.Counter(), collections.Counter()
        for part in hitch["path"] or []:
            ours[part["thread"], part["kind"]] += part["ns"]
        for frame, thread, kind, ns in found["path"]:
            theirs[thread, kind] += ns * (frame == hitch["frame"])
        assert +theirs == +ours


def test_a_recording_has_every_track_and_our_totals(work):
    program = work.build("showcase.c", packages=["judder"])
    work.record(program, 100, flags=["--keep", "all", "--refresh", "100"])
    report = work.report()
    (stream,) = report["streams"]
    on_thread = "join thread_track on thread_track.id = {}.track_id join thread {} on {}.utid = thread_track.utid"
    found = export(
        work,
        "run.judder",
        process="select pid, name from process where pid",
        zones=slices("zone", "name, depth, count(*), sum(dur)", "group by name, depth"),
        pauses=slices("pause", "name, count(*)"),
        lines=slices("trace", "name", "order by ts"),
        states="select thread.name, slice.name, sum(dur) from slice "
        + on_thread.format("slice", "", "thread")
        + " where category = 'state' group by 1, 2",
        flows="""select source.name, target.name, count(*), min(b.ts - a.ts) from flow
                 join slice a on a.id = slice_out join thread_track x on x.id = a.track_id
                 join slice b on b.id = slice_in join thread_track y on y.id = b.track_id
                 join thread source on source.utid = x.utid join thread target on target.utid = y.utid group by 1, 2""",
        counters="""select name, min(value), max(value), sum(value) from counter
                    join process_counter_track on process_counter_track.id = track_id group by name""",
        samples="""with recursive up(utid, id) as (
                       select utid, callsite_id from perf_sample union all
                       select utid, parent_id from up join stack_profile_callsite using (id))
                   select distinct thread.name, frame.name from up join stack_profile_callsite site using (id)
                   join stack_profile_frame frame on frame.id = site.frame_id join thread using (utid)""",
    )
    check_frames(found, stream)
    assert len(stream["hitches"]) >= 5
    assert found["process"] == [(stream["pid"], "showcase")]

    depths = {"update": 0, "physics": 1, "<b>contacts</b>": 2, "decode": 0}
    assert sorted(found["zones"]) == sorted(
        (zone["name"], depths[zone["name"]], zone["count"], zone["total_ns"]) for zone in report["zones"]
    )
    assert found["pauses"] == [("gc", 5)]
    assert found["lines"] == [(f'[net]frame {frame} loads \033[1m"this"',) for frame in range(10, 100, 20)]

    states = {(thread, state): ns for thread, state, ns in found["states"]}
    assert states[SLY_THREAD, "cpu"] > 100e6
    assert sum(states.get(("showcase", f"wait {call}"), 0) for call in ("mutex", "semaphore")) > 100e6
    flows = {(source, target): (count, least_ns) for source, target, count, least_ns in found["flows"]}
    assert flows[SLY_THREAD, "showcase"][0] >= 3
    assert flows["showcase", SLY_THREAD][0] >= 3
    assert min(least_ns for _, least_ns in flows.values()) >= 0

    counters = {name: figures for name, *figures in found["counters"]}
    assert [counters["steps"][1], counters["steps per frame"][2], counters["debt"][0]] == [303, 303, -100]
    assert counters["showcase frame time"][1] == round(stream["totals"]["worst_interval_ms"] * 1e6)
    assert (SLY_THREAD, "decode_texture") in found["samples"]

    flags = ["--from", "200ms", "--to", "700ms"]
    part = export(work, "run.judder", *flags, span="select max(ts + dur) - min(ts) from slice")
    check_frames(part, work.report(*flags)["streams"][0])
    assert 0 < part["span"][0][0] <= 500e6


def test_a_crit_file_has_its_path(work):
    path = ROOT / "tests" / "crit" / "mix_00.crit"
    found = export(work, path, "--refresh", "0.1", states=slices("state", "count(distinct track_id)"))
    check_frames(found, work.report("--refresh", "0.1", path=path)["streams"][0])
    assert found["states"][0][0] > 1
    summed = json.loads(work.judder("path", path, "--json").stdout)
    assert sum(ns for *_, ns in found["path"]) == summed["total_ns"]


def test_a_log_has_its_frames(work):
    times = [index / 50 for index in range(200) if index not in (60, *range(100, 120))]
    (work.folder / "log.csv").write_text("time_s\n" + "".join(f"{time:.3f}\n" for time in sorted([*times, 3])))
    (stream,) = work.report(path="log.csv")["streams"]
    assert len(stream["hitches"]) == 2
    check_frames(export(work, "log.csv"), stream)


def test_a_range_of_a_log_has_its_gpu_times(work):
    times = "select count(*), min(ts) from counter join track on track_id = track.id where name like '% GPU time'"
    found = export(work, write_gpu_log(work, "log.csv"), "--from", "1010ms", "--to", "2010ms", times=times)
    assert found["times"] == [(50, 101_020_000_000)]
