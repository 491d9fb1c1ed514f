"""judder does no harm where locks are contended, memory is short, or a debugger or a sandbox is in the way."""

import ctypes.util
import platform
import shutil

import pytest
from scenes import compare


def require(*programs):
    if not all(map(shutil.which, programs)):
        pytest.skip(f"needs {programs}")


def in_small_shared_memory(work, size, script, *command):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o size={size} tmpfs /dev/shm"
    if work.run(*private, mount, status=None).returncode:
        pytest.skip("this user may not make such a namespace")
    return work.run(*private, f'{mount} && {script} exec "$@"', "sh", work.executable, "run", "-q", "--", *command)


def test_copies_stacks_without_the_address_space_lock(work, build):
    require("strace")
    work.record("strace", "-f", "-o", "calls", build("stress.c"), "each_kind_of_stack")
    calls = (work.folder / "calls").read_text()
    assert "SI_TIMER" in calls and "process_vm_readv" not in calls


def test_leaves_most_of_a_small_shared_memory(work, build):
    assert in_small_shared_memory(work, "32m", "", build("stress.c"), "most_shared_memory").stdout.endswith(": 0\n")


def test_runs_unrecorded_when_shared_memory_is_full(work):
    result = in_small_shared_memory(work, "4k", "echo >/dev/shm/filler &&", "echo", "ran")
    assert result.stdout == "ran\n"
    assert result.stderr.endswith("the program runs unrecorded\n") and result.stderr.count("\n") == 1


def test_takes_little_locked_memory(work, build):
    command = [build("stress.c"), "locked_kibibytes"]
    alone = work.run(*command, status=None)
    if alone.returncode:
        pytest.skip("the limit on locked memory is lower than usual")
    # Only the agent's code and constants stay locked: neither its tables, of 2 MiB, nor the segment.
    code, data = work.run("size", work.library_folder / "judder/native/libjudder-agent.so").stdout.split()[6:8]
    assert int(work.record(*command).stdout) - int(alone.stdout) < (int(code) + int(data)) / 1024 + 48 < 600


@pytest.mark.parametrize("scene", ["io_uring", "liburing"])
def test_io_uring_waits_are_whole(work, build, scene):
    if scene == "liburing" and not ctypes.util.find_library("uring"):
        pytest.skip("liburing is not installed")
    compare(work, build("stress.c"), scene)


def test_child_under_landlock_gets_no_loader_error(work, build):
    if work.run(build("stress.c"), "landlock", status=None).returncode == 77:
        pytest.skip("the kernel has no Landlock")
    compare(work, build("stress.c"), "landlock")


def test_gdb_steps_over_samples(work, build):
    require("gdb")
    steps = ["break stepped_through", "run", "next", "next", "next", "backtrace 1"]
    words = [word for step in steps for word in ("-ex", step)]
    output = work.record("gdb", "-nx", "-batch", *words, "--args", build("stress.c"), "stepped_through").stdout
    assert "#0  stepped_through" in output and "count = 0;\n#0" in output


def test_sampler_does_not_allocate_for_a_late_key(work):
    assert work.run(work.build("harm/many_keys.c"), work.library_folder / "libjudder.so").stdout == "0\n"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="CET is x86-64's")
def test_assembly_keeps_its_cet_mark(work):
    members = work.run("readelf", "--notes", work.library_folder / "libjudder.a").stdout.split("File: ")
    assembled = [member for member in members if ".S.o)" in member]
    assert assembled and all("IBT, SHSTK" in member for member in assembled)
