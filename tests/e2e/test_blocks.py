"""Blocks that no wrapper of a lock or a read sees still get a kind and a place, with no root and no perf."""

import pytest
from harness import hitch_at, unprivileged

NO_DISK = 77


def provoke(work, *names):
    """Returns the causes, in the order of the names."""
    device = work.build("blocks.c", "-DSLOW_DEVICE", "-shared", "-fPIC", name="libdevice.so")
    program = work.build("blocks.c", device)
    flags = ["--refresh", "20", "--frame-at", "getppid", "--keep", "all"]
    done = work.record(program, *names, flags=flags, status=None, **unprivileged())
    if done.returncode == NO_DISK:
        pytest.skip("the scratch folder has no disk behind it")
    assert done.returncode == 0, done.stderr
    stream = work.report()["streams"][0]
    return [hitch_at(stream, int(line.split()[1]))["cause"] for line in done.stdout.splitlines()]


@pytest.mark.sanitized
def test_a_block_that_is_over_before_the_frame_is_due_is_named(work):
    subjects = {"scans": "a pipe", "gets_unlocked": "a pipe", "controls": "/dev/zero", "closes": None}
    for (name, subject), cause in zip(subjects.items(), provoke(work, *subjects), strict=True):
        assert (name, cause["kind"], cause["subject"]) == (name, "io", subject)
        assert name in cause["stack"]


def test_a_call_with_no_wrapper_is_caught_once_it_recurs(work):
    cause = provoke(work, *["calls_kernel"] * 4)[-1]
    assert cause["kind"] == "io"
    assert "calls_kernel" in cause["stack"]


@pytest.mark.sanitized
def test_the_thread_that_holds_the_address_space_is_named(work):
    (cause,) = provoke(work, "waits_for_thread")
    assert [(step["thread"], step["wait"]) for step in cause["via"]] == [("blocks", "address space lock")]
    assert cause["thread"] == "streamer"
    assert "stream" in cause["stack"]


def test_the_process_that_holds_the_address_space_is_named(work):
    (cause,) = provoke(work, "waits_for_monitor")
    assert (cause["kind"], cause["subject"]) == ("io", "the process monitor")
    assert "map" in cause["stack"][0]


@pytest.mark.sanitized
def test_many_short_major_faults_name_their_file(work):
    (cause,) = provoke(work, "rasterizes")
    assert (cause["kind"], cause["subject"]) == ("faults", str(work.folder / "cold.ttf"))
    assert "rasterizes" in cause["stack"]
