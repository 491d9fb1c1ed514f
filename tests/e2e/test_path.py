"""judder path, on CRIT files and recordings, and the C API for fibers."""

import csv
import json
import os
import struct

import pytest
from harness import ROOT

SAMPLES = ROOT / "tests" / "crit"
ENTERS, WAKES, PRESENTS = range(3)
RUN, SLEEP, WAIT_CV, WAIT_LOCK = 1, 4, 6, 7
MS = 1_000_000
HOST, GAME, LOADER = 0, 0x101, 0x102
THREADS = [(GAME, 44, 3), (LOADER, -1, 0)]


def crit(events, threads=THREADS, numbers=()):
    """An event is (ns, kind, thread, state or waker). The presents take `numbers` in turn, and then 0."""
    numbers = iter(numbers)
    data = b"CRIT" + struct.pack("<II", len(threads), len(events))
    data += b"".join(struct.pack("<IiII", *thread, 7000) for thread in threads)
    for ns, kind, thread, other in events:
        waker, state = (other, 0) if kind == WAKES else (0, other)
        number = next(numbers, 0) if kind == PRESENTS else 0
        data += struct.pack("<QQIIHHI", ns, number, thread, waker, kind, state, 0)
    return data


def game_events(late=(60, 80)):
    """100 frames of 10 ms. A late one takes 30 ms, as the game waits 20 ms for the loader, which is in state 11."""
    events, ns = [(0, PRESENTS, GAME, 0), (0, ENTERS, LOADER, WAIT_CV)], 0
    for frame in range(1, 101):
        events.append((ns, ENTERS, GAME, RUN))
        ns += 2 * MS
        if frame in late:
            events += [(ns, WAKES, LOADER, GAME), (ns, ENTERS, LOADER, 11), (ns, ENTERS, GAME, WAIT_LOCK)]
            ns += 20 * MS
            events += [(ns, WAKES, GAME, LOADER), (ns, ENTERS, LOADER, WAIT_CV)]
        events += [(ns, ENTERS, GAME, SLEEP), (ns + 8 * MS, PRESENTS, GAME, 0)]
        ns += 8 * MS
    return events


def saved(work, data):
    (work.folder / "in.crit").write_bytes(data)
    return "in.crit"


def path_of(work, *flags, file="run.judder"):
    path = json.loads(work.judder("path", file, "--json", *flags).stdout)
    for table in ("totals", "kinds", "threads"):
        assert sum(row["ns"] for row in path[table]) == path["total_ns"]
    return path


def rows(path, by="thread_id"):
    return {(row[by], row["kind"]): row["ns"] for row in path["totals"]}


def refusal(work, *words):
    result = work.judder("path", *words, status=2)
    assert not result.stdout
    assert result.stderr.count("\n") == 1
    return result.stderr


@pytest.mark.sanitized
@pytest.mark.parametrize("truth", sorted(SAMPLES.glob("*.json")), ids=lambda truth: truth.stem)
def test_a_simulated_schedule_is_right_to_the_nanosecond(work, truth):
    path, wanted = path_of(work, file=truth.with_suffix(".crit")), json.loads(truth.read_text())
    assert (path["frames"], rows(path)) == (wanted["frames"], rows(wanted))


@pytest.mark.parametrize("name", ["mutual_wake_while_waiting", "same_tick_ping_pong", "self_wake"])
def test_an_awkward_schedule_still_sums(work, name):
    assert path_of(work, file=SAMPLES / f"{name}.crit")["total_ns"] == 9 * MS


def test_frames_are_chosen_by_verdict_number_and_time(work):
    file = saved(work, crit(game_events()))
    late = path_of(work, "--late", file=file)
    assert rows(late) == {(LOADER, "s11"): 40 * MS, (GAME, "sleep"): 16 * MS, (GAME, "run"): 4 * MS}
    on_time = path_of(work, "--on-time", file=file)
    assert on_time["total_ns"] == on_time["frames"] * 10 * MS > 0
    assert path_of(work, "--frames", "59-61", file=file)["total_ns"] == 50 * MS
    assert path_of(work, "--frames", "70-500", "--late", file=file)["frames"] == 1
    assert path_of(work, "--from", "100ms", "--to", "300ms", file=file)["frames"] == 20
    assert "holds no frames in that range" in refusal(work, file, "--frames", "101-200")
    assert "holds no late frames" in refusal(work, saved(work, crit(game_events(late=()))), "--late")


@pytest.mark.sanitized
def test_a_files_own_numbers_select_and_label_its_frames(work):
    numbers = [*range(5000, 5071), *range(6001, 6031)]
    file = saved(work, crit(game_events(), numbers=numbers))
    chosen = path_of(work, "--frames", "5059-5061", file=file)
    assert [chosen[key] for key in ("frames", "first_frame", "last_frame", "total_ns")] == [3, 5059, 5061, 50 * MS]
    assert path_of(work, "--frames", "5070-6001", file=file)["total_ns"] == 20 * MS
    assert work.judder("path", file).stdout.startswith("100 frames of in.crit (#5001 to #6030), mean")
    assert "it has 100 frames, numbered 5001 to 6030" in refusal(work, file, "--frames", "1-100")
    assert "numbered 5001 to 6030" in work.judder("report", file, "--frame", "60", status=2).stderr

    (stream,) = work.report("--frame", "6010", path=file)["streams"]
    assert [hitch["frame"] for hitch in stream["hitches"]] == [5060, 6010]
    assert (stream["frames"], stream["totals"]["lost_frames"]) == (100, 0)
    assert "s11" in [step["kind"] for step in stream["frame"]["steps"]]
    assert "#5060" in work.judder("report", file).stdout
    table = csv.DictReader(work.judder("export", file, "--format", "csv", "-o", "-").stdout.splitlines())
    assert [row["frame"] for row in table if row["verdict"] == "late"] == ["5060", "6010"]


@pytest.mark.parametrize("numbers", [[], [*range(50), *range(51)], range(2**53 - 50, 2**53 + 51)])
def test_numbers_that_cannot_serve_give_way_to_a_count(work, numbers):
    (stream,) = work.report(path=saved(work, crit(game_events(), numbers=numbers)))["streams"]
    assert [hitch["frame"] for hitch in stream["hitches"]] == [60, 80]


def test_a_wait_with_no_guest_waker_says_so(work):
    events = [event for event in game_events() if event != (812 * MS + 20 * MS, WAKES, GAME, LOADER)]
    file = saved(work, crit(sorted([*events, (830 * MS, WAKES, GAME, HOST)], key=lambda event: event[0])))
    path = path_of(work, file=file)
    for table in ("totals", "kinds"):
        marked = [(row["kind"], row["ns"], row["no_guest_waker_ns"]) for row in path[table] if row["no_guest_waker_ns"]]
        assert marked == [("wait lock", 20 * MS, 20 * MS)]
    lines = work.judder("path", file).stdout.splitlines()
    assert [line.endswith("wait lock (no guest waker)") for line in lines if "waker" in line] == [True, True]
    assert "0x101 was in state wait lock, with no guest waker" in work.judder("report", file).stdout
    assert "[no guest waker]" in work.judder("report", file, "--frame", "80").stdout
    assert "guest waker" not in work.judder("report", file, "--frame", "60").stdout


def test_the_tables(work):
    text = work.judder("path", saved(work, crit(game_events())), "--late", "--top", "2").stdout
    assert [" ".join(line.split()) for line in text.splitlines() if line] == [
        "2 late frames of in.crit, mean interval 30.000 ms",
        "ms share thread id kind",
        "20.000 66.7% 0x102 258 s11",
        "8.000 26.7% 0x101 257 sleep",
        "2.000 6.7% in 1 more",
        "ms share kind",
        "20.000 66.7% s11",
        "8.000 26.7% sleep",
        "2.000 6.7% in 1 more",
        "ms share thread id priority role",
        "20.000 66.7% 0x102 258 -1",
        "10.000 33.3% 0x101 257 44 main, presenter",
    ]


def test_a_report_keeps_the_names_of_states(work):
    file = saved(work, crit(game_events()))
    (stream,) = work.report(path=file)["streams"]
    cause = stream["hitches"][0]["cause"]
    assert (cause["kind"], cause["thread"], cause["excess_ns"]) == ("s11", "0x102", 20 * MS)
    assert [(step["thread"], step["wait"]) for step in cause["via"]] == [("0x101", "lock")]
    assert [part["kind"] for part in stream["hitches"][0]["path"]] == ["run", "s11", "sleep"]
    assert "0x101 waited on lock for 0x102, which was in state s11" in work.judder("report", file).stdout


def test_an_untidy_file_gives_the_same_path(work):
    events = game_events()
    wanted = rows(path_of(work, file=saved(work, crit(events))))
    presents_last = sorted(events, key=lambda event: event[1] == PRESENTS)
    for data in (crit(presents_last), crit(events, threads=[]), crit(events, threads=THREADS * 2)):
        assert rows(path_of(work, file=saved(work, data))) == wanted


GOOD = crit(game_events())


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("data", "words"),
    [
        (GOOD[:4], "is truncated: it ends inside its CRIT header"),
        (GOOD[:30], "is truncated: it ends at thread 2 of 2"),
        (GOOD[:-1], "is truncated: it ends at event 312 of 312"),
        (GOOD + b"\0", "is inconsistent: it goes on after the 312 events"),
        (b"CRIT" + b"\xff" * 8, "claims 4294967295 threads"),
        (crit([], threads=[(0, 0, 0)]), "is inconsistent: thread 1 has the handle 0"),
        (crit([(2**63, ENTERS, GAME, RUN)]), "is inconsistent: the time of event 1"),
        (crit([(9, PRESENTS, GAME, 0), (8, PRESENTS, GAME, 0)]), "is inconsistent: event 2 presents earlier"),
        (crit([]), "holds no frames"),
        (crit([(9, PRESENTS, GAME, 0)]), "holds no frames"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line(work, data, words):
    assert f"in.crit {words}" in refusal(work, saved(work, data))


def test_a_frame_log_has_no_path_whatever_it_starts_with(work):
    log = b"CRITICAL,Application,ProcessID,MsBetweenPresents\n" + b"0,game,1,16.7\n" * 5
    assert "is a frame log" in refusal(work, saved(work, log))


@pytest.mark.parametrize("flags", [["--late", "--on-time"], ["--frames", "9-3"], ["--top", "0"], ["--stream", "2"]])
def test_bad_usage(work, flags):
    refusal(work, saved(work, GOOD), *flags)


@pytest.fixture
def guests(work):
    return work.build("guests.c", packages=["judder"])


@pytest.mark.sanitized
def test_fibers_on_two_threads_with_a_reused_handle(work, guests):
    work.run(guests, "handles")
    work.record(guests, "handles", flags=["--keep", "all"])
    path, game = path_of(work), "a name of over sixteen bytes"
    assert (path["frames"], path["frames_without_detail"]) == (40, 0)
    totals = rows(path, by="thread")
    assert min(totals["odd job", "decode"], totals["even job", "decode"]) > 19 * MS
    assert {(game, "wait vblank"), (game, "wake latency"), ("odd job", "wake latency")} <= set(totals)
    threads = {
        row["thread"]: (row["thread_id"], row["priority"], row["main"], row["presenter"]) for row in path["threads"]
    }
    job = (2**32 - 1, 7, False, False)
    assert threads == {game: (GAME, -3, True, True), "odd job": job, "even job": job}
    assert list(rows(path_of(work, "--stream", "2"), by="thread")) == [("0x102", "s11")]


def test_too_many_fibers_are_counted_as_lost(work, guests):
    work.record(guests, "crowd", flags=["--keep", "all"])
    path = path_of(work)
    assert path["losses"].get("threads") == 20000 - 16384 or "waits" in path["losses"]


def test_real_threads_have_their_latest_priority(work, guests):
    work.record(guests, "nice", flags=["--keep", "all"])
    path = path_of(work)
    assert (path["frames"], path["frames_without_detail"]) == (work.frame_counts()[0], 0)
    threads = {row["thread"]: (row["priority_scale"], row["priority"], row["main"]) for row in path["threads"]}
    assert threads == {"guests": ("nice", os.nice(0), True), "helper": ("nice", 19, False)}


def test_a_range_is_kept_when_asked_for(work, guests):
    # At this rate no frame is late, however busy the machine is, so nothing else keeps its detail.
    work.record(guests, "long", flags=["--keep", "60-69", "--refresh", "0.1", "--stall", "0"])
    kept = path_of(work, "--frames", "60-69")
    assert (kept["frames"], kept["frames_without_detail"]) == (10, 0)
    assert "record again with judder run --keep 100-104" in refusal(work, "run.judder", "--frames", "100-104")
    assert "Left out for lack of detail" in work.judder("path", "run.judder").stdout


def test_the_example_is_explained_through_its_fibers(work):
    program = work.build(ROOT / "examples" / "fibers.c", packages=["judder"])
    work.record(program, flags=["--keep", "all", "--refresh", "60"])
    causes = [hitch["cause"] for hitch in work.report()["streams"][0]["hitches"]]
    cause = next(cause for cause in causes if cause["thread"] == "streamer")
    assert (cause["kind"], cause["stack"][0]) == ("run", "unpack_mesh")
    assert [(step["thread"], step["wait"]) for step in cause["via"]] == [("game", "pose"), ("animation", "mesh")]
    assert ("streamer", "run") in rows(path_of(work, "--late"), by="thread")
