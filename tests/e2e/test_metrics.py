"""Prometheus's metrics, on a port and in a file. tests/heavy has Prometheus itself read them."""

import collections
import contextlib
import socket
import subprocess

import pytest
from exposition import fetch, parse, served_port, total
from harness import wait_until

pytestmark = pytest.mark.sanitized


def connect(port):
    return socket.create_connection(("127.0.0.1", port), timeout=60)


def test_the_last_file_has_the_reports_totals(work):
    program = work.build("showcase.c", packages=["judder"])
    flags = ["--metrics-file", "game.prom", "--metrics-name", 'a"b\\\n\033', "--refresh", "100", "-t", "stall_ms=300"]
    work.record("sh", "-c", f"{program} 20; {program} 40", flags=flags)
    text = (work.folder / "game.prom").read_text()
    assert 'judder_recording{program="a\\"b\\\\\\\\x0a\\\\x1b"} 0\n' in text
    values = parse(text)
    streams = work.report()["streams"]
    assert values["frames_total"] == 60
    for name in ("timed_frames", "missed_refreshes", "early_frames"):
        assert values[f"{name}_total"] == sum(stream["totals"][name] for stream in streams)
    hitches = [hitch for stream in streams for hitch in stream["hitches"]]
    for name, wanted in (("late_frames_total", "late"), ("freezes_total", "freeze")):
        counts = collections.Counter(hitch["cause"]["kind"] for hitch in hitches if hitch["class"] == wanted)
        assert {key[1]: value for key, value in values.items() if key[0] == name and value} == counts
    assert total(values, "late_frames_total") + total(values, "freezes_total") >= 5
    assert total(values, "freezes_total") >= 2
    assert total(values, "lost_seconds_total") == pytest.approx(sum(hitch["lost_ns"] for hitch in hitches) / 1e9)
    assert values["frame_time_seconds_count"] == values["frame_time_seconds_bucket", "+Inf"] == 60
    assert values["frame_time_seconds_bucket", "0.045"] <= 57
    assert values["frame_time_seconds_sum"] == pytest.approx(sum(s["frames"] / s["average_fps"] for s in streams))
    assert values["pauses_total", "1"] == 3
    assert values["program_events_total", "steps"] == 3 * (21 + 41)
    assert values["program_level", "debt"] == -40
    assert values["losses_total", "presents"] == 0
    assert (work.folder / "game.prom").stat().st_mode & 0o777 == 0o644


def test_bad_clients_hold_up_neither_the_recorder_nor_a_scraper(work):
    program = work.build("showcase.c", packages=["judder"])
    command = [work.executable, "run", "-o", "run.judder", "--metrics", "0", "--", program, 0]
    with work.start(*command, stdin=subprocess.PIPE) as recorder, contextlib.ExitStack() as clients:
        port = served_port(recorder)
        for index in range(80):
            client = clients.enter_context(connect(port))
            client.sendall([b"", b"GET /metr", b"GET /metrics HTTP/1.1\r\n\r\n", b"\0\xff" * 1000][index % 4])
        first = parse(fetch(port)[1])["frames_total"]
        wait_until(lambda: parse(fetch(port)[1])["frames_total"] > first)
        assert [fetch(port, "/metrics?x", "HEAD"), fetch(port, "/../etc/passwd")] == [(200, ""), (404, "")]
        assert [fetch(port, "/")[0], fetch(port, method="DELETE")[0]] == [302, 405]
        with connect(port) as client:
            client.sendall(b"GET /" + b"a" * 4090)
            assert client.recv(100).startswith(b"HTTP/1.1 431")

        taken = work.record("touch", "started", flags=["--metrics", port], output="second.judder", status=2)
        assert taken.stderr == f"judder: cannot serve metrics at {port}: Address already in use\n"
        assert not {"started", "second.judder"} & {path.name for path in work.folder.iterdir()}

        clients.enter_context(connect(port))
        recorder.communicate("", timeout=60)
        assert recorder.returncode == 0
    assert work.report()["complete"]


def test_an_attached_recorder_shows_a_hang(work):
    program = work.build("showcase.c", packages=["judder"])
    with work.start(program, 0, stdin=subprocess.PIPE) as game:
        wait_until(lambda: work.judder("list", game.pid, status=None).returncode == 0)
        with work.start(work.executable, "attach", "--metrics", "localhost:0", game.pid) as recorder:
            port = served_port(recorder)
            wait_until(lambda: parse(fetch(port)[1])["frames_total"])
            work.judder("set", game.pid, "stall_ms=600000")
            wait_until(lambda: parse(fetch(port)[1])["hang_seconds"] > 0)
            assert 'judder_recording{program="showcase"} 1\n' in fetch(port)[1]
            game.kill()
            recorder.communicate(timeout=60)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--metrics", "rig.invalid:1"], "numeric address"),
        (["--metrics", "65536"], "takes a port"),
        (["--metrics", "::1"], "takes a port"),
        (["--metrics-file", "no/game.prom"], "cannot write the metrics file no/game.prom"),
        (["--metrics-file", "."], "not a regular file"),
        (["--metrics-file", "run.judder"], "run.judder is the name of a recording"),
        (["--stats-file", "run.judder"], "run.judder is the name of a recording"),
        (["--metrics-name", "game"], "do nothing without"),
    ],
)
def test_a_mistake_is_refused_before_the_program_starts(work, flags, message):
    result = work.record("touch", "started", flags=flags, status=2)
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert not list(work.folder.iterdir())
