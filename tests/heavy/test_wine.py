"""Windows programs under Debian's Wine: the names of their threads and files, and who ended their waits."""

import os
import signal
import subprocess
import time

from windows_waits import LIBRARIES, WAITS, cause_in, causes_in, check_render_thread, check_worker


def test_each_wait_leads_to_the_thread_that_ended_it(wine, work):
    game = wine.build("waits.c", *LIBRARIES, name="A Game With A Long Name.exe")
    wine.record(game, "gl", *WAITS, "unnamed", "timeout", "timer", "mutex_late", "section_late")
    report = work.report()
    [stream] = report["streams"]
    assert (stream["name"], report["notes"]) == (game.name, [])
    for scene in WAITS.keys() - {"event"}:
        check_worker(stream, scene)

    # A thread with no name goes by its start function, and not by the name of the thread that started it.
    threads = {(cause["thread"], cause["routine"]) for cause in causes_in(stream, "stall_event")}
    assert threads == {("Background Worker event", "work_event"), (game.name, "work_event")}
    timeout = cause_in(stream, "wait_timeout")
    assert (timeout["kind"], timeout.get("peer")) == ("timeout", None)
    assert cause_in(stream, "wait_timer")["subject"] == "a timer or a device"
    # What a lock's holder did before the wait began held nobody up.
    for scene in ("mutex_late", "section_late"):
        assert cause_in(stream, f"wait_{scene}")["thread"] == "GameThread"


def server_started_by(judder):
    """Wine's server leaves its parent, and so is found by the prefix in its environment."""
    with open(f"/proc/{judder.pid}/environ", "rb") as file:
        [prefix] = [variable for variable in file.read().split(b"\0") if variable.startswith(b"WINEPREFIX=")]
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/comm") as name, open(f"/proc/{pid}/environ", "rb") as variables:
                if name.read().startswith("wineserver") and prefix in variables.read().split(b"\0"):
                    return int(pid)
        except OSError:
            continue
    raise AssertionError("no wineserver is running")


def test_a_slow_server_and_a_slow_file_are_named(wine, work):
    level = work.folder / "level.pak"
    os.mkfifo(level)
    command = wine.command(wine.build("waits.c", *LIBRARIES), "gl", "server", "file")
    with (
        open(level, "r+b", buffering=0) as fifo,
        work.start(work.executable, "run", "-o", "run.judder", "--", *command, env=wine.env) as judder,
    ):
        assert judder.stdout.readline() == "stop the server\n"
        server = server_started_by(judder)
        os.kill(server, signal.SIGSTOP)
        time.sleep(0.3)
        os.kill(server, signal.SIGCONT)
        assert judder.stdout.readline() == "write the level\n"
        time.sleep(0.3)
        fifo.write(b"x")
        assert judder.wait(timeout=120) == 0
    [stream] = work.report()["streams"]
    cause = cause_in(stream, "ask_server")
    assert (cause["kind"], cause["wait"], cause["peer"]["process"]) == ("io", "wineserver", "wineserver")
    assert cause_in(stream, "read_level")["subject"] == str(level)


def test_the_path_goes_on_from_wined3d_with_a_server_that_is_not_recorded(wine, work):
    game = wine.build("waits.c", *LIBRARIES)
    work.run("wineserver", "--persistent", env=wine.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def record_and_check():
        wine.record(game, "d3d9", "sleep", "event", "section")
        report = work.report()
        assert [note["kind"] for note in report["notes"]] == ["no_wineserver"]
        check_render_thread(report["streams"][0], "wined3d_cs", has_server=False)

    # Steps here are inferred from when threads stopped, which a busy machine can blur. So there is a second try.
    try:
        record_and_check()
    except AssertionError:
        record_and_check()
