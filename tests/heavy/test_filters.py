"""More of tests/e2e/test_seccomp.py: each way of restricting calls, and each way of inheriting a filter."""

import pytest
from sandboxes import FRAMES, SHORT, assert_is_explained, call_numbers, on_x86_64

pytestmark = on_x86_64

AGENTS_CALLS = """faccessat fchmod flock ftruncate getcwd getpid getrusage gettid lseek mremap process_vm_readv
    readlinkat rt_sigreturn sigaltstack statfs statx tgkill timer_create timer_delete timer_settime"""


@pytest.mark.parametrize("arguments", ["libc", "proton fork", "proton exec"])
def test_explains_as_with_no_restriction(work, sandbox_game, arguments):
    work.record(sandbox_game, *arguments.split(), env=SHORT)
    assert_is_explained(work)


def test_samples_go_on_without_other_calls(work, sandbox_game):
    work.record(sandbox_game, "deny=" + call_numbers("getrusage", "flock", "ftruncate", "gettid"), "exec", env=SHORT)
    assert_is_explained(work, notes=["sandboxed"])


def test_dispatch_that_spares_nothing(work, sandbox_game):
    status = work.record(sandbox_game, "dispatch-all", env=SHORT, status=None).returncode
    if status == 77:
        pytest.skip("this kernel has no syscall user dispatch")
    assert (status, work.frame_counts()) == (0, [FRAMES])


def test_a_child_with_a_new_environment_knows_its_filter(work, sandbox_game):
    work.record(sandbox_game, "deny=" + call_numbers("rt_sigreturn", "flock"), "spawn")
    assert work.frame_counts() == [70]


def test_a_program_may_free_its_copy_of_the_environment(work):
    """Perl does, as it ends. The filter allows everything."""
    script = f"""my $rule = pack "SCCL", 6, 0, 0, 0x7FFF0000;
        my $filter = pack "Sx6P", 1, $rule;
        syscall({call_numbers("prctl")}, 38, 1, 0, 0, 0) and die "no_new_privs: $!";
        syscall({call_numbers("seccomp")}, 1, 0, $filter) and die "seccomp: $!";
        $ENV{{LEVEL}} = 1;
        system "echo", "child";"""
    assert work.record("perl", "-e", script).stdout == "child\n"
    assert {note["kind"] for note in work.report()["notes"]} <= {"runtime_unknown"}


@pytest.mark.parametrize("how", [[], ["fork"], ["exec"]], ids=str)
def test_no_call_of_the_agent_kills(work, sandbox_game, how):
    """Each call is forbidden in turn, all in one recording. A fork needs mremap, and an exec's loader readlinkat."""
    calls = [
        call for call in AGENTS_CALLS.split() if (call, how) not in [("mremap", ["fork"]), ("readlinkat", ["exec"])]
    ]
    numbers = call_numbers(*calls).split(",")
    script = f"for number in {' '.join(numbers)}; do {sandbox_game} deny=$number {' '.join(how)} || echo $number; done"
    assert work.record("sh", "-c", script, env={"FRAMES": "2"}).stdout == ""
    assert work.frame_counts() == [2] * len(calls)
