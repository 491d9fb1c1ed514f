"""Culprits outside the program are named with no privilege."""

import os
import pathlib

import pytest
from harness import hitch_at, wait_until
from outside import last_cpu, play


def test_whoever_took_the_cpu_is_named_and_a_process_on_another_cpu_is_not(work):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it needs two CPUs")
    (work.folder / "bystander").symlink_to("/bin/sh")
    wanted = {"neighbour": "process", "short-lived": "process", "streamer": "own thread"}
    with work.start("taskset", "-c", last_cpu(), "./bystander", "-c", "while :; do :; done"):
        # Whatever else runs on the machine may truly take more of the CPU, so a scene gets several tries.
        for _ in range(20):
            for scene, cause in play(work, *wanted, env={"PINNED": "1"}):
                outsider = cause["outsider"] or {"name": None}
                assert outsider["name"] != "bystander"
                if outsider["name"] == scene:
                    assert outsider["kind"] == wanted.pop(scene)
            if not wanted:
                return
    pytest.fail(f"never named: {wanted}")


def test_the_other_end_is_named_with_what_it_was_doing(work):
    states = {
        "worker": {"busy peer", "starved peer"},
        "sleeper": {"waiting peer"},
        "stopper": {"stopped peer"},
        "locker": {"waiting peer"},
        "launcher": {"waiting peer"},
    }
    causes = play(work, *states, "echo")
    for scene, cause in causes[:-1]:
        assert cause["outsider"], (scene, cause)
        assert cause["outsider"]["name"] == scene
        assert cause["outsider"]["kind"] in states[scene], cause
    text = work.judder("report", "run.judder", "--all").stdout
    assert "waited to write standard output in write_log" in text
    assert "which held the lock, was itself waiting" in text
    trips = causes[-1][1]
    if trips["kind"] == "io":
        assert (trips["outsider"]["name"], "ask" in trips["stack"]) == ("echo", True)
        assert 8 <= trips["round_trips"] <= 300


def causes_of(work, done):
    (stream,) = work.report()["streams"]
    printed = [line.split() for line in done.stderr.splitlines() if not line.startswith("judder")]
    return {name: hitch_at(stream, int(ns))["cause"] for name, ns in printed}


def test_the_path_follows_unix_sockets_that_were_not_inherited_by_a_fork(work):
    program = work.build("unix_sockets.c", packages=["judder"])
    causes = causes_of(work, work.record(program, "address", "exec", "passed", flags=["-q", "--refresh", "50"]))
    assert len(causes) == 3
    for scene, cause in causes.items():
        assert cause["peer"], (scene, cause)
        assert (cause["peer"]["kind"], "render" in cause["peer"]["stack"]) == ("sleep", True), (scene, cause)


def test_a_path_through_a_shell_ends_with_the_stack_of_its_command(work):
    program = work.build("unix_sockets.c", packages=["judder"])
    done = work.record(program, "shell", flags=["-q", "--refresh", "50"])
    (stream,) = work.report()["streams"]
    hitch = hitch_at(stream, int(done.stderr.split("shell ")[1].split()[0]))
    text = work.judder("report", "run.judder", "--frame", hitch["frame"]).stdout
    assert "the process sh waited for its child sleep, which slept" in text
    assert "\nsleep was in\n" in text


def test_a_server_s_worker_is_named_and_not_the_process_that_listened(work):
    program = work.build("unix_sockets.c", packages=["judder"])
    with work.start(program, "listen"):
        wait_until((work.folder / "socket").exists)
        causes = causes_of(work, work.record(program, "client", flags=["-q", "--refresh", "50"]))
    assert causes["client"]["outsider"]["name"] == "worker", causes


@pytest.fixture
def limited_cgroup():
    """The tasks file of a new cgroup with a twentieth of a CPU."""
    layouts = {
        "/sys/fs/cgroup/cpu": ("cpu", "cpu.cfs_quota_us", "5000"),
        "/sys/fs/cgroup": ("", "cpu.max", "5000 100000"),
    }
    lines = [line.split(":", 2) for line in pathlib.Path("/proc/self/cgroup").read_text().splitlines()]
    for mount, (controller, limit_file, limit) in layouts.items():
        for own in (name for _, controllers, name in lines if controller in controllers.split(",")):
            folder = pathlib.Path(mount + own, f"judder-test-{os.getpid()}")
            if not (folder.parent / "cgroup.procs").exists() or not os.access(folder.parent, os.W_OK):
                continue
            folder.mkdir()
            try:
                if (folder / limit_file).exists():
                    (folder / limit_file).write_text(limit)
                    yield folder / "cgroup.procs"
                    return
            finally:
                folder.rmdir()
    pytest.skip("no cgroup with a CPU quota can be made here")


def test_a_quota_is_told_from_competition(work, limited_cgroup):
    enter = ["sh", "-c", 'echo $$ > "$0" && exec "$@"', limited_cgroup]
    found = [cause["outsider"] for _, cause in play(work, "work", before=enter) if cause["outsider"]]
    assert "quota" in [each["kind"] for each in found], found
    assert f"{limited_cgroup.parent.name} had used up its CPU quota" in work.judder("report", "run.judder").stdout


def test_the_report_describes_the_machine_without_paths(work):
    library = work.build("plugin.c", "-shared", "-fPIC", name="libextra.so")
    play(work, "work", env={"LD_PRELOAD": str(library), "WAYLAND_DISPLAY": "nowhere"})
    machine = work.report()["machine"]
    assert machine["facts"]["kernel"].startswith(os.uname().release)
    assert (machine["facts"]["preloads"], machine["facts"]["display"]) == ("libextra.so", "Wayland")
    assert "swapping" not in machine["unreadable"]
    assert not set(machine["ruled_out"]) & set(machine["unreadable"])
    assert "\nMachine: kernel " in work.judder("report", "run.judder").stdout
