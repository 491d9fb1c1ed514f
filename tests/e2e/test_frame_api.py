"""What a program can say about its frames, and the ways for it to get a recorder."""

import json
import os
import pathlib
import signal
import subprocess

import pytest
from harness import ROOT, wait_until


@pytest.fixture
def announce(work):
    return work.build("announce.c", packages=["judder"])


def worst_cause(stream):
    return max(stream["hitches"], key=lambda hitch: hitch["lost_ns"])["cause"]


def finished_report(work):
    return wait_until(lambda: (report := work.report())["complete"] and report)


@pytest.mark.sanitized
def test_holds_ops_and_motion_are_counted_exactly(work, announce):
    assert work.record(announce, "counts").stdout == "102 frames, 1 late, 100 Hz\n"
    report = work.report()
    totals = report["streams"][0]["totals"]
    assert report["streams"][0]["frames"] == 147
    assert (totals["late_frames"], totals["freezes"], totals["handover_freezes"]) == (1, 0, 1)
    assert (totals["moving_frames"], totals["static_frames"]) == (142, 3)
    assert (totals["late_op_frames"], totals["op_bytes"]) == ({"patch": 1}, {"patch": 12})
    assert totals["op_freezes"] == {"handover": 1}
    assert report["facts"] == {"panel": "128x64"}


def test_named_streams_have_their_own_rates_and_drops(work, announce):
    assert work.record(announce, "video").stdout == "100 frames, 100 late, 200 Hz\n"
    half, film = work.report()["streams"]
    assert (half["name"], half["refresh_hz"], half["refresh_given"]) == ("half", 200, True)
    assert (film["name"], film["frames"], film["totals"]["late_frames"]) == ("film", 99, 1)
    assert film["totals"]["dropped_frames"] == 1
    assert film["mean_lateness_ms"] == pytest.approx(2)


def test_mistakes_are_refused_and_leave_errno_alone(work, announce):
    assert "no/such/folder" in work.run(announce, "mistakes").stderr


def test_a_long_pause_tags_its_frame_and_is_its_cause(work, announce):
    work.record(announce, "pauses", flags=["--stats-file", "stats.json", "--long-pause", "150ms"])
    stream = work.report()["streams"][0]
    cause = worst_cause(stream)
    assert (cause["kind"], cause["subject"], cause["stack"][0]) == ("pause", "gc", "collect")
    assert max(stream["hitches"], key=lambda hitch: hitch["lost_ns"])["ops"] == {"gc": 0}
    saved = json.loads((work.folder / "stats.json").read_text())["gc"]
    assert (saved["collections"], saved["long_pauses"]) == ([1, 0, 1], 1)


def test_waiting_for_input_is_no_hitch_on_demand(work, announce):
    for flags, kinds in (([], ["io", "sleep"]), (["--on-demand"], ["sleep"])):
        work.record(announce, "on_demand", flags=flags)
        report = work.report()
        assert [
            hitch["cause"]["kind"] for hitch in report["streams"][0]["hitches"] if hitch["lost_ns"] > 380e6
        ] == kinds
        assert sum(stall["end_ns"] - stall["start_ns"] > 380e6 for stall in report["stalls"]) == len(kinds)


def test_a_program_starts_its_own_recorder_and_asks_for_its_numbers(work, announce):
    assert work.run(announce, "own_recorder").stdout == "20 frames, 20 late, 200 Hz\n"
    report = finished_report(work)
    assert (report["streams"][0]["frames"], report["facts"]) == (20, {"said": "before"})


def test_a_variable_starts_the_recorder(work, announce):
    work.run(announce, "counts", env={"JUDDER_RECORD": "-o run.judder"})
    assert finished_report(work)["streams"][0]["frames"] == 147


def test_a_variable_that_holds_no_options_is_explained(work, announce):
    assert "JUDDER_RECORD takes 1, or options" in work.run(announce, env={"JUDDER_RECORD": "yes"}).stderr


def may_watch_other_processes():
    scope = pathlib.Path("/proc/sys/kernel/yama/ptrace_scope")
    return os.geteuid() == 0 or not scope.exists() or scope.read_text() == "0\n"


@pytest.mark.sanitized
def test_attach_records_a_running_program(work, announce):
    with work.start(announce, "service", stdin=subprocess.PIPE) as service:
        assert service.stdout.readline() == "ready\n"
        with work.start(work.executable, "attach", "-o", "run.judder", service.pid) as recorder:
            assert "recording announce" in recorder.stderr.readline()
            assert "already being recorded" in work.judder("attach", service.pid, status=2).stderr
            print(end="a", file=service.stdin, flush=True)
            assert service.stdout.readline() == "running\n"
            assert "presented nothing" in recorder.stderr.readline()
            print(end="b", file=service.stdin, flush=True)
            assert (service.wait(), recorder.wait()) == (0, 0)
    report = work.report()
    assert report["streams"][0]["frames"] >= 24
    assert (report["facts"], report["losses"]) == ({"said": "before"}, {})
    if may_watch_other_processes():
        assert "await_line" in worst_cause(report["streams"][0])["stack"]
    assert not list(pathlib.Path("/dev/shm").glob(f"judder-alone-{service.pid}.*"))


def test_what_a_killed_program_leaves_is_swept_up(work, announce):
    with work.start(announce, "service", stdin=subprocess.PIPE) as service:
        assert service.stdout.readline() == "ready\n"
        (segment,) = pathlib.Path("/dev/shm").glob(f"judder-alone-{service.pid}.*")
        assert segment.stat().st_mode & 0o777 == 0o600
    work.run(announce)
    assert not segment.exists()


def test_attach_says_why_it_cannot(work, announce):
    assert "does not link libjudder" in work.judder("attach", os.getpid(), status=2).stderr
    assert "no such process" in work.judder("attach", 2**31 - 1, status=2).stderr
    with work.start(announce, "service", stdin=subprocess.PIPE, env={"JUDDER_ATTACH": "0"}) as service:
        assert service.stdout.readline() == "ready\n"
        assert "JUDDER_ATTACH=0" in work.judder("attach", service.pid, status=2).stderr
        assert "judder attach" not in work.judder("top", service.pid, status=2).stderr


def test_top_suggests_attach_where_it_would_work_and_then_finds_the_recorder(work, announce):
    with work.start(announce, "service", stdin=subprocess.PIPE) as service:
        assert service.stdout.readline() == "ready\n"
        assert f"judder attach --detach {service.pid}" in work.judder("top", service.pid, status=2).stderr
        with work.start(work.executable, "attach", "-q", "-o", "run.judder", service.pid) as recorder:
            # top asks for a terminal only once it has found the recording.
            wait_until(lambda: "needs a terminal" in work.judder("top", service.pid, status=2).stderr)
            service.communicate("", timeout=60)
            assert recorder.wait(timeout=60) == 0


def test_the_scroller_passes_a_soak_until_its_slow_op_is_switched_on(work):
    scroller = work.build(ROOT / "examples" / "scroller.c", packages=["judder"])
    stats = work.folder / "stats.json"
    recording = {"JUDDER_RECORD": f"-q -o run.judder --stats-file {stats} --stats-every 100ms"}
    # A slow panel and a limit of one frame in twenty leave room for a busy machine; the op spoils one in twelve.
    soak = ["soak", stats, "--duration", "4", "--max-late-pct", "5"]
    with work.start(scroller, 25, env=recording) as service:
        wait_until(lambda: stats.exists() and json.loads(stats.read_text())["totals"]["timed_frames"])
        work.judder(*soak)
        service.send_signal(signal.SIGUSR1)
        wait_until(lambda: json.loads(stats.read_text())["totals"]["late_op_frames"].get("extend"))
        assert "extend" in work.judder(*soak, status=1).stdout
        service.terminate()
        assert "frames were late" in service.communicate()[0]
