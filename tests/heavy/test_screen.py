"""What reached the screen, under Weston, Xvfb and a stand-in compositor. The exact rules are in test_screen.c."""

import csv
import itertools
import json
import re
import signal
import subprocess
import time

import pytest
from displays import weston, xvfb
from harness import wait_until
from trace_processor import query


def display_of(work):
    [stream] = work.report()["streams"]
    return stream["display"]


def pictures_of(work):
    work.judder("export", "run.judder", "--format", "pictures", "-o", "pictures.csv")
    return list(csv.DictReader((work.folder / "pictures.csv").read_text().splitlines()))


def possible_fates(printed):
    """The times on screen that xcb_window printed, by serial, with None for a discarded picture. The server may tell of
    a discard after it showed the next picture. The recorder may have given up on it by then, so it is optional."""
    told = [line.split() for line in printed.splitlines()]
    fates = {int(words[1]): int(words[2]) if words[0] == "shown" else None for words in told}
    late = {serial for before, serial in itertools.pairwise(fates) if serial < before and fates[serial] is None}
    for count in range(len(late) + 1):
        for missing in itertools.combinations(late, count):
            yield [fates[serial] for serial in sorted(fates) if serial not in missing]


def stays_us(pictures):
    shown = [float(row["shown_s"]) * 1e6 for row in pictures if row["shown_s"]]
    return [later - earlier for earlier, later in itertools.pairwise(shown)]


def worst_difference(ours, theirs):
    """Of two lists, of which the second may have more at either end."""
    return min(
        max(abs(one - other) for one, other in zip(ours, theirs[first:], strict=False))
        for first in range(len(theirs) - len(ours) + 1)
    )


def recording(work, env, *program):
    command = [work.executable, "run", "-q", "-o", "run.judder", "--", "stdbuf", "-oL", *program]
    return work.start(*command, env=env, stderr=subprocess.STDOUT)


def read_presented(judder, count):
    """The times between pictures, as weston-presentation-shm prints them."""
    found = (re.search(r"p2p +(\d+) us", line) for line in judder.stdout)
    return [int(match[1]) for match in itertools.islice(filter(None, found), count)]


def test_times_agree_with_weston_presentation_shm_and_a_stopped_weston_is_named(work):
    with weston(work.folder) as (env, server), recording(work, env, "weston-presentation-shm") as judder:
        theirs = read_presented(judder, 30)
        server.send_signal(signal.SIGSTOP)
        time.sleep(1)
        server.send_signal(signal.SIGCONT)
        theirs += read_presented(judder, 10)
        judder.terminate()
        theirs += read_presented(judder, None)
        judder.wait(timeout=60)
    # Its first line has no picture before it, and either side may lack the last.
    ours = stays_us(pictures_of(work))[: len(theirs) - 2]
    assert len(ours) >= 35
    print(f"{len(ours)} times on screen differ by at most {worst_difference(ours, theirs):.1f} µs")
    assert worst_difference(ours, theirs) < 500
    report = work.report()
    display = report["streams"][0]["display"]
    assert (display["server"], round(display["refresh_hz"])) == ("weston", 60)
    assert display["worst_ms"] > 900
    [finding] = [each["text"] for each in report["findings"] if each["kind"] == "screen"]
    assert re.search(r"weston \(pid \d+\)", finding)
    assert "stopped" in [holdup["server_was"] for holdup in display["holdups"]]


@pytest.mark.parametrize(
    "command",
    [
        "vkcube-wayland --c 20 --width 64 --height 64",
        "glmark2-es2-wayland -s 64x64 --swap-mode fifo -b clear:nframes=20",
    ],
    ids=["Vulkan", "EGL"],
)
def test_fates_under_a_graphics_api(work, wayland, command):
    work.record(*command.split(), env=wayland)
    display = display_of(work)
    assert (display["api"], round(display["refresh_hz"])) == ("wayland", 60)
    # The last ones are on their way when it ends. On a busy machine, some may pass for those of a hidden window.
    assert display["shown"] >= 1 and display["shown"] + display["discarded"] <= 20
    assert len(pictures_of(work)) >= 10


def test_compositors_that_lack_the_protocol_or_never_answer(work):
    program = work.build("graphics/compositor.c", "-lwayland-client", "-lwayland-server")

    def record(manner, frames, *flags):
        printed = work.record(program, manner, frames, flags=flags).stdout
        assert work.frame_counts() == [frames - 1]
        return int(re.search(r"requests (\d+)", printed)[1])

    assert record("honest", 25) == 25
    assert [not row["shown_s"] for row in pictures_of(work)] == [number % 10 == 0 for number in range(1, 26)]
    assert display_of(work)["refresh_hz"] == 100
    assert (record("honest", 5, "--no-screen"), display_of(work)) == (0, None)
    assert (record("plain", 5), display_of(work)) == (0, None)
    assert (record("silent", 135), display_of(work)) == (128, None)


def test_the_rate_of_the_monitor_stands_in_for_wp_presentation(work):
    program = work.build("graphics/compositor.c", "-lwayland-client", "-lwayland-server")
    with recording(work, None, program, "75hz", "100000") as judder:
        try:
            wait_until(lambda: "75.00 Hz, as Wayland" in work.judder("report", "run.judder", status=None).stdout, 60)
        finally:
            judder.terminate()
            judder.wait(timeout=60)
    assert (display_of(work)["refresh_hz"], pictures_of(work)) == (75, [])


def test_compare_and_perfetto_have_the_pictures(work):
    work.record(work.build("graphics/compositor.c", "-lwayland-client", "-lwayland-server"), "honest", 160)
    assert (
        "On the screen, which counts only with --screen:" in work.judder("compare", "run.judder", "run.judder").stdout
    )
    [pair] = json.loads(work.judder("compare", "run.judder", "run.judder", "--json").stdout)["streams"]
    assert pair["screen"]

    work.judder("export", "run.judder", "--format", "perfetto", "-o", "trace")
    found = query(
        work.folder / "trace",
        trouble="select name from stats where value and severity != 'info'",
        stays="select dur from slice where category = 'screen' and name != 'discarded' order by ts",
        discarded="select count(*) from slice where category = 'screen' and name = 'discarded'",
        latencies="select count(*) from counter join track on track.id = track_id where name like '% latency'",
    )
    stays_ms = [float(row["since_previous_ms"]) for row in pictures_of(work) if row["since_previous_ms"]]
    assert [ns / 1e6 for (ns,) in found["stays"]] == pytest.approx(stays_ms, abs=0.001)
    assert (found["trouble"], found["discarded"], found["latencies"]) == ([], [(16,)], [(144,)])


@pytest.fixture
def xcb_window(work):
    return work.build("graphics/xcb_window.c", "-lxcb", "-lxcb-shm", "-lxcb-present")


def test_x11(work, xcb_window):
    """The server wants a key, which only the program's environment leads to."""
    authority = work.folder / "keys"
    work.run("xauth", "-f", authority, "add", ":0", ".", "ab" * 16)
    with xvfb("-auth", authority) as env:
        work.run("xauth", "-f", authority, "add", env["DISPLAY"], ".", "ab" * 16)
        keyed = ["env", f"XAUTHORITY={authority}"]
        work.record(*keyed, xcb_window, "shared", 10, env=env)
        [stream] = work.report()["streams"]
        assert (stream["source"], stream["frames"], stream["display"]) == ("X11", 10 - 1, None)  # Xvfb has no rate

        mode = ["75hz", "30", "640", "660", "700", "800", "480", "485", "490", "500"]
        for change in ["--newmode", *mode], ["--addmode", "screen", "75hz"], ["--output", "screen", "--mode", "75hz"]:
            work.run(*keyed, "xrandr", *change, env=env)
        printed = work.record(*keyed, xcb_window, "present", 45, env=env).stdout
        display, pictures = display_of(work), pictures_of(work)
        assert (display["api"], display["server"], display["refresh_hz"]) == ("x11", "Xvfb", 75)
        # The first ones come before the recorder listens.
        ours = [round(float(row["shown_s"]) * 1e6) if row["shown_s"] else None for row in pictures]
        assert len(ours) >= 5
        assert ours in [fates[-len(ours) :] for fates in possible_fates(printed)]

        # A picture's parts count as one present, unless the program lost the CPU between two.
        work.record(*keyed, xcb_window, "strips", 10, env=env)
        assert work.frame_counts()[0] in range(10 - 1, 20)
