"""Whatever a correct program can observe is the same with judder as without."""

import ctypes.util
import os
import resource
import signal
from subprocess import PIPE

import pytest
from harness import unprivileged
from scenes import CHILD, RUN, WHOLE, compare, limited, notes

SCENES = {
    "signals.c": "initial_state all_blocked all_handled reset_by_system_call own_profiler never_interrupted "
    "still_interrupted change_user",
    "state.c": "no_company",
    "loading.c": "same_addresses load_and_unload",
    "unwinding.cpp": "cancel_waits no_new_cancellation_point throw_from_present jump_from_present",
    "stacks.c": "smallest_thread coroutine coroutine_inside_own_stack alternate_stacks",
}


@pytest.mark.parametrize(
    ("source", "scene"), [(source, scene) for source in SCENES for scene in SCENES[source].split()]
)
def test_observes_the_same(work, build, source, scene):
    compare(work, build(source), scene)


def test_inherits_ignored_and_blocked_signals(work, build):
    def arrange():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGRTMIN])

    compare(work, build("signals.c"), "initial_state", preexec_fn=arrange)


def test_errno(work, build):
    compare(work, build("state.c"), "error_number", frames=[WHOLE + 1])


def test_has_the_same_descriptors(work, build):
    with open(os.devnull) as extra:
        options = {"pass_fds": [extra.fileno()], "preexec_fn": lambda: os.close(0)}
        compare(work, build("state.c"), "descriptors", frames=[WHOLE + RUN], **options)


@pytest.mark.parametrize("name", ["C.UTF-8", "de_DE.UTF-8"])
def test_locale(work, build, name):
    compare(work, build("state.c"), "locale", env={"LC_ALL": name})


def test_absent_functions_stay_absent(work, build):
    compare(work, build("loading.c"), "absent_functions", frames=[WHOLE + RUN])


def test_is_still_recorded_after_jumping_out_of_signal_handlers(work, build):
    compare(work, build("unwinding.cpp"), "jump_from_signals")
    # A ring that stayed open would refuse each of the wakes that follow the jumps.
    assert work.report()["losses"].get("interrupted", 0) < 100_000


def test_never_calls_the_allocator(work, build):
    compare(work, build("allocator.c"), "count_calls", frames=[WHOLE + RUN])


@pytest.mark.parametrize("library", ["judder/native/libjudder-agent.so", "libjudder.a"])
def test_imports_nothing_that_allocates(work, library):
    """__tls_get_addr does so only after a dlopen, and it would be luck to catch a sample inside malloc just then."""
    lines = work.run("nm", "--print-file-name", "--undefined-only", work.prefix / "lib" / library).stdout.splitlines()
    imports = {(line.split(":")[1], line.split()[-1].split("@")[0]) for line in lines}
    assert len(imports) > 20 and "__tls_get_addr" not in {symbol for _, symbol in imports}
    # An interpreter's stack of calls grows with it, as judder/runtime.h says.
    assert {file for file, symbol in imports if symbol in ("malloc", "calloc", "realloc", "free")} <= {"runtime.c.o"}


def test_jemalloc(work, build):
    if not (library := ctypes.util.find_library("jemalloc")):
        pytest.skip("jemalloc is not installed")
    environment = {"LD_PRELOAD": library, "MALLOC_CONF": "background_thread:true"}
    compare(work, build("workload.c"), "everything", env=environment)


@pytest.mark.parametrize("sanitizer", ["address", "thread", "undefined"])
def test_sanitizer_finds_nothing(work, build, sanitizer):
    # A sanitizer's dlopen does not search its caller's RUNPATH.
    program = build("workload.c", f"-fsanitize={sanitizer}")
    if work.run(program, "child", status=None).returncode:
        pytest.skip("the sanitizer does not run on this kernel")
    compare(work, program, "everything", env={"LD_LIBRARY_PATH": str(program.parent)})


def test_thread_sanitizer_finds_no_race_in_zones(work, build):
    program = build("zones.c", "-fsanitize=thread", packages=("judder",))
    if work.run(program, "child", status=None).returncode:
        pytest.skip("the sanitizer does not run on this kernel")
    compare(work, program, "unrelated_threads")


@pytest.mark.parametrize("library", ["libjudder.so", "libjudder.a", "judder/native/libjudder-agent.so"])
def test_no_copy_is_left_for_a_sanitizer_to_check(work, library):
    imports = {word.split("@")[0] for word in work.run("nm", "-u", work.library_folder / library).stdout.split()}
    assert "strlen" in imports and not imports & {"memcpy", "memmove", "memset"}


def test_sanitizer_still_finds_a_bug_and_keeps_its_options(work, build):
    command = [work.executable, "run", "--", build("workload.c", "-fsanitize=address"), "overflow"]
    with work.start(*command, env={"ASAN_OPTIONS": "exitcode=9:symbolize=0"}) as judder:
        assert "heap-buffer-overflow" in judder.communicate(timeout=60)[1]
    assert judder.returncode == 9


@pytest.mark.parametrize(
    ("scene", "children"),
    [
        ("by_fork", 1),
        ("by_fork_without_handlers", 1),
        ("by_clone", 1),
        ("by_fork_in_thread", 1),
        ("by_vfork", 1),
        ("by_spawn", 2),
        ("by_shell", 2),
        ("by_each_exec", 9),
    ],
)
def test_children_are_recorded(work, build, scene, children):
    compare(work, build("processes.c"), scene, frames=[WHOLE] + [CHILD] * children)


@pytest.mark.parametrize(
    ("scene", "status"),
    [
        ("end_by_exit", 5),
        ("end_by_quick_exit", 5),
        ("end_at_once", 5),
        ("end_by_abort", -signal.SIGABRT),
        ("end_by_kill", -signal.SIGKILL),
        ("end_main_thread_first", 0),
    ],
)
def test_ends_the_same_way(work, build, scene, status):
    compare(work, build("processes.c"), scene, frames=[CHILD], status=status, **limited("CORE", 0))


@pytest.mark.parametrize(
    ("limit", "amount", "scene"),
    [
        ("NOFILE", 24, "all_descriptors"),
        ("AS", 256 << 20, "most_address_space"),
        ("FSIZE", 4 << 20, "small_files_then_fork"),
        ("SIGPENDING", 16, "no_timers"),
        ("STACK", 256 << 10, "only_work"),
    ],
)
def test_low_limit(work, build, limit, amount, scene):
    compare(work, build("limits.c"), scene, **limited(limit, amount))


def test_runs_unrecorded_if_no_segment_fits_the_file_size_limit(work, build):
    compare(work, build("limits.c"), "only_work", frames=[], **limited("FSIZE", 64 << 10))


def test_locks_its_memory_within_the_usual_limit(work, build):
    usual = 8 << 20
    if 0 <= resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] < usual:
        pytest.skip("the limit on locked memory is lower than usual")
    options = {**limited("MEMLOCK", usual), **unprivileged()}
    compare(work, build("limits.c"), "lock_memory", frames=[WHOLE, CHILD], **options)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a user with no other processes")
@pytest.mark.parametrize("processes", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("flags", [[], ["--detach"]], ids=["parent", "detached"])
def test_runs_under_a_low_limit_on_processes(work, build, processes, flags):
    user = 60_000 + os.getpid() % 400 * 10 + processes + 5 * len(flags)
    options = {"user": user, "group": user, "extra_groups": [], **limited("NPROC", processes)}
    command = [build("state.c"), "no_company"]
    assert work.record(*command, flags=flags, **options).stdout == work.run(*command).stdout


@pytest.mark.parametrize("scene", ["by_prctl", "for_all_threads", "then_exec"])
def test_seccomp_filter(work, build, scene):
    compare(work, build("sandbox.c"), scene, frames=[WHOLE, CHILD] if scene == "then_exec" else [WHOLE])
    assert "sandboxed" in notes(work)


def test_seccomp_filter_that_arrives_amid_busy_threads(work, build):
    compare(work, build("sandbox.c"), "amid_busy_threads")


def test_seccomp_filter_that_the_kernel_refuses(work, build):
    compare(work, build("sandbox.c"), "refused", frames=[WHOLE, CHILD])


def test_strict_seccomp(work, build):
    compare(work, build("sandbox.c"), "strict")


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGKILL], ids=["stopped", "killed"])
def test_runs_on_without_the_recorder(work, build, number):
    with work.start(work.executable, "run", "-q", "--", build("puppet.c"), "flood_after_line", stdin=PIPE) as judder:
        judder.stdout.readline()
        judder.send_signal(number)
        print(file=judder.stdin, flush=True)
        assert judder.stdout.readline() == "status_of(child): 0\n"
        judder.send_signal(signal.SIGCONT)
        assert judder.communicate(timeout=60) == ("", "")
        assert judder.returncode == (0 if number == signal.SIGSTOP else -number)
