"""Whatever goes wrong around the recorder, the program runs on, and what was written stays good."""

import os
import pathlib
import random
import subprocess
import time

import pytest
from failures import STATUS, Saboteur, assert_unharmed_or_refused, in_parallel
from harness import wait_until

PRIVATE = ["unshare", "--map-root-user", "--mount"]
OWN_PIDS = [*PRIVATE, "--pid", "--fork", "--mount-proc"]


def require(*command):
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("this user may not make such a namespace")


def on_small_disk(work, folder, kib, script, *words):
    """Runs a shell script that alone sees `folder` as a new file system of this size."""
    mount = f"mount -t tmpfs -o size={kib}k tmpfs {folder}"
    require(*PRIVATE, "sh", "-c", mount)
    return work.run(*PRIVATE, "sh", "-c", f"{mount} && {script}", "sh", *words, status=None)


@pytest.fixture
def mishaps(work):
    return work.build("mishaps.c", packages=["judder"])


def test_each_write_fails(work):
    saboteur = Saboteur(work, "hitch", flags=["--stall", "20ms"])
    saboteur.fail_each("write", range(1, len(saboteur.survey("write")) + 1))


def test_writes_fail_while_old_segments_are_dropped(work):
    saboteur = Saboteur(work, "flood", "150", flags=["--keep", "all", "--max-size", "256K", "--stall", "0"])
    saboteur.fail_each("write", range(1, len(saboteur.survey("write")) + 1, 5))


def test_each_place_that_allocates_fails(work):
    saboteur = Saboteur(work, "hitch", flags=["--stall", "20ms"])
    saboteur.fail_each("site", dict.fromkeys(saboteur.survey("allocation")))


def test_memory_runs_out_for_good(work):
    saboteur = Saboteur(work, "hitch", flags=["--stall", "20ms"])
    count = len(saboteur.survey("allocation"))
    saboteur.fail_each("exhaustion", range(1, count, count // 24))


def test_a_killed_recorder_loses_two_seconds_at_most(work, mishaps):
    def kill_after(seconds):
        output = f"{seconds}.judder"
        with work.start(work.executable, "run", "-o", output, "--", mishaps, "endless", stdin=subprocess.PIPE) as run:
            session = pathlib.Path(run.stdout.readline().strip())
            time.sleep(seconds)
            killed_ns = time.monotonic_ns()
            run.kill()
            run.wait()
            run.stdin.close()
            *times, last = run.stdout.read().split()
        assert last == "done"
        report = work.report(path=output)
        assert not report["complete"] and not report["losses"]
        due = sum(int(time_ns) < killed_ns - 2e9 for time_ns in times)
        assert sum(stream["frames"] + 1 for stream in report["streams"]) >= due
        return session.parent

    chance = random.Random(1)
    moments = [0, *(chance.uniform(0, 0.1) for _ in range(3)), *(chance.uniform(2, 4) for _ in range(4))]
    folders = in_parallel(kill_after, moments, workers=8)
    work.record("true")
    assert not [folder for folder in folders if folder.exists()]


@pytest.mark.sanitized
def test_a_full_disk_ends_the_recording_and_not_the_program(work, mishaps):
    (work.folder / "disk").mkdir()
    script = '"$@"; status=$?; cp disk/run.judder .; exit $status'
    words = [work.executable, "run", "--keep", "all", "-o", "disk/run.judder", "--", mishaps, "flood", "300"]
    result = on_small_disk(work, work.folder / "disk", 128, script, *words)
    assert assert_unharmed_or_refused(result, "full disk")
    assert result.stderr.count("No space left on device") == 1
    report = work.report()
    assert not report["complete"] and "damaged_chunks" not in report["losses"]
    assert 0 < report["streams"][0]["frames"] < 299


@pytest.mark.parametrize("free_kib", [0, 4, 8, 16, 24, 32, 48, 64, 128])
def test_full_shared_memory_harms_nobody_and_is_owned_up_to(work, mishaps, free_kib):
    script = 'head -c 4096 /dev/zero >/dev/shm/filler && exec "$@"'
    words = [work.executable, "run", "-o", "run.judder", "--", mishaps, "hitch"]
    if assert_unharmed_or_refused(on_small_disk(work, "/dev/shm", free_kib + 4, script, *words), free_kib):
        report = work.report()
        assert report["complete"]
        assert report["losses"] or work.frame_counts() == [11]


@pytest.mark.sanitized
def test_scribbling_over_shared_memory_spoils_nothing_earlier(work, mishaps):
    def scribble(seed):
        output = f"{seed}.judder"
        command = [work.executable, "run", "-o", output, "--", mishaps, "scribble", seed]
        with work.start(*command, stdin=subprocess.PIPE) as run:
            wait_until(lambda: '"frames": 49' in work.judder("report", "--json", output, status=None).stdout)
            out, err = run.communicate(timeout=120)
        assert (run.returncode, out) == (STATUS, "done\n"), (seed, err)
        report = work.report(path=output)
        assert report["complete"], (seed, err)
        assert seed >= 2 or report["losses"]["corrupt"]  # a few changed words may go unnoticed
        assert report["streams"][0]["frames"] >= 49
        assert all(stream["totals"]["worst_interval_ms"] < 200e3 for stream in report["streams"])

    in_parallel(scribble, range(8))


def longest_causes(report, count):
    """The causes of the hitches that the program made on purpose, in order."""
    hitches = [hitch for hitch in report["streams"][0]["hitches"] if hitch["cause"]["kind"] == "sleep"]
    longest = sorted(hitches, key=lambda hitch: hitch["cause"]["excess_ns"])[-count:]
    return [hitch["cause"] for hitch in sorted(longest, key=lambda hitch: hitch["frame"])]


def test_two_threads_with_one_id_keep_their_own_names(work, mishaps):
    require(*OWN_PIDS, "sh", "-c", "echo 100 >/proc/sys/kernel/ns_last_pid")
    work.run(*OWN_PIDS, work.executable, "run", "-o", "run.judder", "--", mishaps, "same-tid", status=STATUS)
    assert [cause["thread"] for cause in longest_causes(work.report(), 2)] == ["first", "second"]


@pytest.mark.sanitized
def test_plugins_at_one_address_keep_their_own_names(work, mishaps):
    names = ["first_plugin", "other_plugin", "first_plugin"]
    paths = [work.build("plugin.c", "-shared", "-fPIC", f"-DFUNCTION={name}", name=f"{name}.so") for name in names]
    *addresses, _ = work.record(mishaps, "plugins", *paths, status=STATUS).stdout.split()
    assert len(set(addresses)) == 1
    assert [cause["stack"][0] for cause in longest_causes(work.report(), 3)] == names


@pytest.mark.sanitized
def test_max_size_keeps_the_totals_and_the_newest_detail(work, mishaps):
    def bytes_in_use():
        """The old file is measured last, so that one which was replaced meanwhile is not counted twice."""
        total = 0
        for path in sorted(work.folder.glob("run.judder*"), reverse=True):
            try:
                total += os.stat(path).st_size
            except FileNotFoundError:
                return 0
        return total

    flags = ["--keep", "all", "--max-size", "256K", "--stall", "0", "-o", "run.judder"]
    with work.start(work.executable, "run", *flags, "--", mishaps, "flood", 800) as run:
        while run.poll() is None:
            assert bytes_in_use() <= 256 << 10
            time.sleep(0.002)
        assert run.returncode == STATUS, run.stderr.read()
    (stream,) = work.report()["streams"]
    assert stream["frames"] == 799
    assert stream["totals"]["freezes"] >= 2
    functions = {name for hitch in stream["hitches"] for name in hitch["cause"]["stack"]}
    assert "freeze_late" in functions and "freeze_early" not in functions


def test_a_hitch_outlasts_a_flood_that_comes_before_its_verdict(work, mishaps):
    work.record(mishaps, "early", status=STATUS)
    (stream,) = work.report()["streams"]
    assert any("hitch_at_once" in hitch["cause"]["stack"] for hitch in stream["hitches"])
